package io.github.verbs4j.blocks;

import static io.github.verbs4j.blocks.BlockException.Reason.INTERRUPTED;
import static io.github.verbs4j.blocks.BlockException.Reason.REVOKED;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.Access;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.testing.Fabric;
import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.OnFabric;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.lang.foreign.MemorySegment;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A put lands once, and only while its export is open. */
@OnRig(Rig.MODEL)
class PutTest extends BlockFixture {
    private static final int SIZE = 1000;

    private MemoryRegion exported;
    private Export export;
    private MemoryRegion ones;

    @BeforeEach
    void exportZeros() throws Exception {
        start();
        exported = served(new byte[SIZE]);
        export = server.export(exported, Access.REMOTE_WRITE);
        ones = client.domain().allocate(SIZE);
        ones.segment().fill((byte) 1);
        bytes(client.fetch(export.ticket()));
    }

    /** Steps the paused model. */
    private static void stepUntil(String what, BooleanSupplier condition) throws InterruptedException {
        eventually(what, () -> {
            Model.progress();
            return condition.getAsBoolean();
        });
    }

    @Test
    @OnFabric(except = Fabric.EFA)
    void aWriteThatTheFabricHoldsBackDoesNotLandAfterItsExportHasClosed() throws Exception {
        // This keeps the key valid, so the device does not stop the write.
        server.export(exported, Access.REMOTE_WRITE);
        Model.holdWrites(SIZE, true);
        Transfer put = client.put(export.ticket(), ones, 0);
        eventually("the write is held", () -> Model.heldWrites() > 0);
        Thread.sleep(MOMENT);
        export.close();
        Model.holdWrites(0, false);
        failure(put, REVOKED);
        assertThat(bytes(exported)).containsOnly(0);
    }

    @Test
    @OnFabric(except = Fabric.EFA)
    void aPutThatMayHaveLandedFailsAndIsNotWrittenAgain() throws Exception {
        // The answer to the read behind the write is all that is missing when the connection breaks.
        Model.holdWrites(SIZE, true);
        Transfer put = client.put(export.ticket(), ones, 0);
        eventually("the write is held", () -> Model.heldWrites() > 0);
        client.domain().context().liveResources().stream()
                .filter(RcQueuePair.class::isInstance)
                .forEach(pair -> Model.failQueue(((RcQueuePair) pair).number()));
        eventually("the client has connected again", () -> client.reconnections() == 1);
        exported.segment().fill((byte) 2);
        Model.holdWrites(0, false);
        assertThat(failure(put, INTERRUPTED)).hasMessageContaining("may have landed");
        assertThat(bytes(exported)).containsOnly(2);
        result(client.put(export.ticket(), ones, 0));
        assertThat(bytes(exported)).containsOnly(1);
    }

    @Test
    void aFetchWhoseExportClosesUnderItDoesNotInterruptAPut() throws Exception {
        Export closing = server.export(served(new byte[SIZE]));
        MemoryRegion target = client.domain().allocate(SIZE, Access.LOCAL_WRITE);
        Model.setPaused(true);
        Transfer fetch = client.fetch(closing.ticket(), target, 0);
        Transfer put = client.put(export.ticket(), ones, 0);
        Thread.sleep(MOMENT);
        Model.progress();
        Thread.sleep(MOMENT);
        closing.close();
        Model.setPaused(false);
        failure(fetch, REVOKED);
        result(put);
        assertThat(bytes(exported)).containsOnly(1);
    }

    @Test
    void closingAnExportEndsNoConnectionWhosePutsToItAreOver() throws Exception {
        result(client.put(export.ticket(), MemorySegment.ofArray(new byte[SIZE])));
        Model.setPaused(true);
        Transfer cancelled = client.put(export.ticket(), ones, 0);
        stepUntil("it has landed", () -> exported.segment().get(JAVA_BYTE, 0) == 1);
        cancelled.cancel(false);
        Model.setPaused(false);
        result(cancelled.released());
        export.close();
        assertThat(bytes(client.fetch(server.export(exported).ticket()))).containsOnly(1);
        assertThat(client.reconnections()).isZero();
    }
}
