package io.github.verbs4j.rss;

import static io.github.verbs4j.testing.Frames.UNTAGGED;
import static io.github.verbs4j.testing.Frames.at;
import static io.github.verbs4j.testing.SiteSweep.attempt;
import static io.github.verbs4j.testing.SiteSweep.spare;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.Context;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.Verbs;
import io.github.verbs4j.flow.FlowRule;
import io.github.verbs4j.flow.Protocol;
import io.github.verbs4j.rss.hash.RssTable;
import io.github.verbs4j.testing.Child;
import io.github.verbs4j.testing.Footprint;
import io.github.verbs4j.testing.Frames;
import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import io.github.verbs4j.testing.SiteSweep;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Throws an {@link Error} at one place after another. */
@OnRig(Rig.MODEL)
@Tag("soak")
class RssErrorSweepTest {
    private static final int DEPTH = 4;

    private static RssGroupBuilder builder(ProtectionDomain domain, RssEngine engine) {
        return RssGroup.builder(domain, RssTraffic.ETHERNET, engine)
                .table(RssTable.of(2, 0))
                .eachQueue(RssQueueOptions.defaults()
                        .withDepth(DEPTH)
                        .withBufferSize(128)
                        .withSendDepth(1))
                .parentDepth(DEPTH)
                .filter(FlowRule.all().withDestinationPort(Protocol.UDP, 9000));
    }

    private static void repeat(Runnable call) throws Exception {
        SiteSweep.repeat(Executors.callable(call));
    }

    static final class InCreatingAndClosing {
        public static void main(String[] arguments) throws Exception {
            for (RssEngine engine : RssEngine.values()) {
                Context context = Verbs.open(Rig.deviceName());
                ProtectionDomain domain = context.createProtectionDomain();
                Footprint.History footprint = new Footprint.History();
                int sites = new SiteSweep(Thread.currentThread()::equals, site -> site.contains("rss/")).run(() -> {
                    RssGroup group =
                            SiteSweep.repeat(() -> builder(domain, engine).create());
                    SiteSweep.repeat(() -> group.queue(0).descriptor());
                    repeat(SiteSweep.repeat(() -> group.join(InetAddress.ofLiteral("239.1.1.1"), 1))::close);
                    spare(() -> assertThat(group.memberships()).isEmpty());
                    repeat(group::close);
                    spare(() -> assertThat(context.liveResources()).containsExactly(domain));
                    spare(footprint::assertUnchanged);
                });
                assertThat(sites).isGreaterThan(300);
            }
        }
    }

    @Test
    @Tag("one-path")
    void whereverCreatingJoiningOrClosingFailsNothingIsLeft() throws Exception {
        Child.runWithProbes(InCreatingAndClosing.class);
    }

    /** One group goes through every error. The sites in core that it reaches count too. */
    static final class InReceiving {
        private final RssGroup group;
        private final RssQueue queue;
        private final List<Integer> seen = new ArrayList<>();
        private final List<Packet> kept = new ArrayList<>();
        private int sent;

        InReceiving(RssGroup group) {
            this.group = group;
            queue = group.queue(0);
            if (group.engine() == RssEngine.HARDWARE) {
                // In the software engine a descriptor's thread would do the steering, out of the errors' reach.
                queue.descriptor();
            }
        }

        public static void main(String[] arguments) throws Exception {
            for (RssEngine engine : RssEngine.values()) {
                try (Context context = Verbs.open(Rig.deviceName())) {
                    InReceiving scenario = new InReceiving(
                            builder(context.createProtectionDomain(), engine).create());
                    assertThat(new SiteSweep(Thread.currentThread()::equals, _ -> true).run(scenario::run))
                            .isGreaterThan(300);
                }
            }
        }

        private void run() throws Exception {
            send(3, 4);
            attempt(() -> queue.poll(packet -> kept.add(note(packet).keep()), 1));
            attempt(() -> queue.poll(packet -> note(packet).queue().counters(), 1));
            attempt(queue::counters);
            attempt(() -> queue.poll(packet -> kept.add(note(packet).keep()), 1));
            for (Packet packet : kept) {
                attempt(packet::release);
            }
            send(1, 200);
            SiteSweep.repeat(() -> queue.await(this::note, DEPTH, Duration.ZERO));
            SiteSweep.repeat(() -> queue.await(this::note, DEPTH, Duration.ofMillis(2)));
            SiteSweep.repeat(() -> RssSelector.of(group.queues()).await(this::note, DEPTH, Duration.ofMillis(2)));
            attempt(queue::stop);
            send(1, 4);
            repeat(queue::reset);
            attempt(() -> group.setTable(RssTable.of(2, 1)));
            send(1, 4);
            repeat(() -> group.setTable(RssTable.of(2, 0)));
            attempt(group::counters);
            spare(this::assertWhole);
        }

        private void send(int count, int size) {
            spare(() -> IntStream.range(0, count)
                    .forEach(_ -> Model.inject(Frames.ip(
                            UNTAGGED,
                            Protocol.UDP,
                            at("198.51.100.1", 1),
                            at("192.0.2.1", 9000),
                            ByteBuffer.allocate(size).putInt(sent++).array()))));
        }

        private Packet note(Packet packet) {
            spare(() -> seen.add(ByteBuffer.wrap(packet.toBytes()).getInt(42)));
            return packet;
        }

        private static boolean isStillKept(Packet packet) {
            try {
                return packet.length() > 0;
            } catch (IllegalStateException released) {
                return false;
            }
        }

        private void assertWhole() {
            kept.stream().filter(InReceiving::isStillKept).forEach(Packet::release);
            kept.clear();
            RssSelector.of(group.queues()).poll(this::note, 64);
            assertThat(seen).doesNotHaveDuplicates();

            seen.clear();
            send(DEPTH + 1, 4);
            queue.poll(this::note, 64);
            assertThat(seen)
                    .as("it has each buffer, once")
                    .isEqualTo(
                            IntStream.range(sent - DEPTH - 1, sent - 1).boxed().toList());
            RssCounters counters = group.counters();
            assertThat(counters.packets() + counters.dropped().orElseThrow()).isEqualTo(sent);
            assertThat(counters.inUse()).isZero();
            seen.clear();
        }
    }

    @Test
    void whereverReceivingFailsEachPacketIsGivenOnceOrCountedAndNoBufferIsLost() throws Exception {
        Child.runWithProbes(InReceiving.class);
    }
}
