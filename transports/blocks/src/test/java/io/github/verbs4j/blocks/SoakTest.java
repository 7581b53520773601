package io.github.verbs4j.blocks;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Program;
import io.github.verbs4j.testing.Rig;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * Two processes fetch from and put to each other, and check every byte, while faults strike in a seeded order. After
 * each, both must get on again. {@code verbs4j.soakRounds} says how often each fault strikes.
 */
@OnRig(Rig.MODEL)
@Tag("soak")
class SoakTest extends BlockFixture {
    private enum Fault {
        KILL_PEER,
        STOP_PEER,
        DROP_PORT,
        RESET_DEVICE,
        LOWER_LIMIT
    }

    private static final int ROUNDS = Integer.getInteger("verbs4j.soakRounds", 1);

    private final Random random = new Random(Long.getLong("verbs4j.firstSeed", 1));
    private volatile boolean running = true;
    private SoakPeer own;
    private Future<?> working;
    private Program child;

    @Test
    void noByteIsWrongAndNoFaultOutlastsItsCause() throws Exception {
        own = closeLater(new SoakPeer(scratch, "parent", "child", random.nextLong()));
        startChild();
        working = inBackground(() -> {
            while (running) {
                own.work();
            }
            return null;
        });
        try {
            awaitProgress("the start");
            for (int round = 0; round < ROUNDS; round++) {
                List<Fault> faults = new ArrayList<>(List.of(Fault.values()));
                Collections.shuffle(faults, random);
                for (Fault fault : faults) {
                    int clients = own.clients;
                    strike(fault, Duration.ofMillis(50 + random.nextInt(500)));
                    awaitProgress(fault.toString());
                    if (fault != Fault.KILL_PEER) {
                        assertThat(own.clients)
                                .as("clients made, after " + fault)
                                .isEqualTo(clients);
                    }
                }
            }
        } finally {
            running = false;
            Model.setPortActive(true);
            result(working);
        }
    }

    private void startChild() throws IOException {
        List<String> command =
                Program.java(List.of(), SoakPeer.class, scratch.toString(), Long.toString(random.nextLong()));
        child = closeLater(Program.start(Program.command(command)));
    }

    private void strike(Fault fault, Duration length) throws Exception {
        switch (fault) {
            case KILL_PEER -> {
                child.kill();
                startChild();
            }
            case STOP_PEER -> {
                String pid = child.output().replaceFirst("(?s).*Process (\\d+) \\..*", "$1");
                Program.shell("kill -STOP " + pid);
                Thread.sleep(length);
                Program.shell("kill -CONT " + pid);
            }
            case DROP_PORT -> {
                Model.setPortActive(false);
                Thread.sleep(length);
                Model.setPortActive(true);
            }
            case RESET_DEVICE -> Model.removeDevice();
            case LOWER_LIMIT -> {
                Model.setLockedMemoryLimit(random.nextLong(Model.pinnedBytes()));
                own.trimMemory();
                awaitProgress("lowering the limit");
                Model.setLockedMemoryLimit(-1);
            }
        }
    }

    /** A round that was under way proves nothing, so it waits for several of each peer. */
    private void awaitProgress(String after) throws Exception {
        long start = System.nanoTime();
        for (String peer : List.of("parent", "child")) {
            long goal = SoakPeer.roundsOf(scratch, peer) + 4;
            while (SoakPeer.roundsOf(scratch, peer) < goal) {
                if (working.isDone()) {
                    result(working);
                }
                assertThat(child.isAlive()).as(child::output).isTrue();
                assertThat(Duration.ofNanos(System.nanoTime() - start))
                        .as(peer + " waiting after " + after)
                        .isLessThan(PATIENCE);
                Thread.sleep(5);
            }
        }
        System.out.println("Both got on " + (System.nanoTime() - start) / 1_000_000 + " ms after " + after);
    }
}
