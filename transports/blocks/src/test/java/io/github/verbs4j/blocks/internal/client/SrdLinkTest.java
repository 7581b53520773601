package io.github.verbs4j.blocks.internal.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.RequestFailedException;
import io.github.verbs4j.SendFlags;
import io.github.verbs4j.SrdQueuePair;
import io.github.verbs4j.Worker;
import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.blocks.internal.protocol.Rendezvous;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Fabric;
import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.OnFabric;
import java.io.IOException;
import java.nio.channels.AsynchronousChannelGroup;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The order that a window relies on, over a device that keeps none. */
@OnFabric(Fabric.EFA)
class SrdLinkTest extends DeviceFixture {
    private static final int DEPTH = 256;
    private static final int BATCHES = 50;

    private AsynchronousChannelGroup sockets;
    private Worker worker;
    private SrdLink link;
    private long done;
    private RuntimeException failure;

    @BeforeEach
    void linkToItself() {
        sockets = Rendezvous.startThread();
        worker = context.createWorker();
        SrdQueuePair pair =
                domain.srdQueuePair().sendDepth(DEPTH).worker(worker).create();
        link = new SrdLink(pair, pair.createDestination(pair.localAddress()), new Lifeline(sockets), DEPTH);
        link.onCompletion(completion -> {
            if (failure == null) {
                done = link.complete(completion);
                failure = catchThrowableOfType(RuntimeException.class, link::throwIfFailed);
            }
        });
        Model.setPaused(true);
    }

    @AfterEach
    void close() throws IOException {
        link.close();
        sockets.shutdownNow();
    }

    private void runUntil(BooleanSupplier condition) throws InterruptedException {
        Model.setPaused(false);
        eventually("the link is done", () -> worker.poll() >= 0 && condition.getAsBoolean());
    }

    @Test
    void stampIsReadWhenTheWritesOfItsBatchHaveLanded() throws Exception {
        assumeTrue(context.attributes().supportsSrdWrites());
        MemoryRegion source = filled(random(8 * BATCHES, 1));
        RemoteBuffer remote = blank(8 * BATCHES).remoteBuffer();
        MemoryRegion seen = blank(8 * BATCHES);
        for (int at = 0; at < 8 * BATCHES; at += 8) {
            link.write(at + 8, source, at, 8, remote, at);
            link.readStamp(at + 8, seen, at, remote.slice(at, 8), SendFlags.NONE);
            link.post();
        }
        runUntil(() -> done == 8 * BATCHES);
        assertThat(bytes(seen)).isEqualTo(bytes(source));
    }

    /** The buffer that RC would read is one that the device refuses. */
    @Test
    void writesAreConfirmedWithNoRead() throws Exception {
        assumeTrue(context.attributes().supportsSrdWrites());
        MemoryRegion target = blank(8);
        RemoteBuffer remote = target.remoteBuffer();
        link.write(1, filled(random(8, 1)), 0, 8, remote, 0);
        link.confirm(1, blank(8), 0, new RemoteBuffer(remote.address() + 1, 8, remote.key()), 0);
        link.post();
        runUntil(() -> done == 1 || failure != null);
        assertThat(failure).isNull();
        assertThat(bytes(target)).isEqualTo(random(8, 1));
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3})
    void failureIsReportedWhenAllEarlierBatchesAreDoneAndNoLaterOne(long seed) throws Exception {
        Model.setSeed(seed);
        MemoryRegion target = blank(8);
        RemoteBuffer good = blank(8).remoteBuffer();
        RemoteBuffer bad = new RemoteBuffer(good.address() + 1, 8, good.key());
        for (int id = 1; id <= BATCHES; id++) {
            link.read(id, target, 0, 8, good, 0, SendFlags.UNSIGNALLED);
            link.read(id, target, 0, 8, id == BATCHES / 2 ? bad : good, 0, SendFlags.NONE);
            link.post();
        }
        runUntil(() -> failure != null);
        assertThat(failure).isInstanceOf(RequestFailedException.class);
        assertThat(done).isEqualTo(BATCHES / 2 - 1);
    }
}
