package io.github.verbs4j;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.tuple;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.error.UnsupportedVerbException;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Done;
import io.github.verbs4j.testing.Link;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.lang.foreign.Arena;
import java.lang.foreign.SymbolLookup;
import java.util.Arrays;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** Atomic writes and flushes, which soft-RoCE has from Linux 6.2 on, and mlx5 has not. */
@OnRig(Rig.VM)
class PersistenceTest extends DeviceFixture {
    private static void assumeKernelHasThem() {
        assumeFalse(System.getProperty("os.version").startsWith("6.1."), "needs Linux 6.2");
    }

    @Test
    void anAtomicWriteLandsInOrderAmongOtherRequests() throws Exception {
        assumeKernelHasThem();
        RcQueuePair pair = Link.of(domain.rcQueuePair().atomicWrites()).near();
        MemoryRegion target = blank(24);
        byte[] data = random(16, 1);
        pair.write(1, filled(data), 0, 16, target.remoteBuffer(), 0, SendFlags.UNSIGNALLED);
        pair.atomicWrite(2, 0x0102030405060708L, target.remoteBuffer(), 8, SendFlags.NONE);
        pair.write(3, filled(data), 0, 8, target.remoteBuffer(), 16);
        assertThat(take(pair.sendCompletions(), 2))
                .extracting(Done::id, Done::status, Done::operation)
                .containsExactly(
                        tuple(2L, CompletionStatus.SUCCESS, Operation.ATOMIC_WRITE),
                        tuple(3L, CompletionStatus.SUCCESS, Operation.WRITE));
        assertThat(target.segment().get(JAVA_LONG, 8)).isEqualTo(0x0102030405060708L);
        assertThat(bytes(target, 16, 8)).isEqualTo(bytes(target, 0, 8)).isEqualTo(Arrays.copyOf(data, 8));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> pair.atomicWrite(4, 1, target.remoteBuffer(), 4, SendFlags.NONE))
                .withMessageContaining("aligned to 8");
    }

    @Test
    void aFlushNeedsItsRightOrSaysThatTheLibraryIsTooOld() throws Exception {
        assumeKernelHasThem();
        // This function came with ibv_wr_flush, give or take a release.
        boolean recent = SymbolLookup.libraryLookup("libibverbs.so.1", Arena.global())
                .find("ibv_wr_opcode_str")
                .isPresent();
        QueuePairBuilder<RcQueuePair> builder = domain.rcQueuePair().flushes();
        if (!recent) {
            assertThatExceptionOfType(UnsupportedVerbException.class)
                    .isThrownBy(builder::create)
                    .withMessageContaining("older than 45");
            return;
        }
        RcQueuePair pair = Link.of(builder).near();
        RemoteBuffer flushable =
                domain.allocate(4096, Access.REMOTE_WRITE, Access.REMOTE_FLUSH).remoteBuffer();
        pair.write(1, blank(64), 0, 64, flushable, 0, SendFlags.UNSIGNALLED);
        pair.flush(2, flushable, 0, 64, SendFlags.NONE);
        assertThat(succeed(pair.sendCompletions()))
                .extracting(Done::id, Done::operation)
                .containsExactly(2L, Operation.FLUSH);
        pair.persist(3, flushable, 0, 64, SendFlags.NONE);
        assertThat(take(pair.sendCompletions(), 1).getFirst().status()).isEqualTo(CompletionStatus.REMOTE_ACCESS_ERROR);
    }

    @Test
    @OnRig({Rig.MODEL, Rig.VM})
    void aRegionHasOnlyTheRightsToFlushThatCanBeKept() {
        Set<Access> granted = domain.allocate(4096, Access.values()).access();
        boolean flushes =
                Rig.current() == Rig.VM && !System.getProperty("os.version").startsWith("6.1.");
        assertThat(granted).contains(Access.REMOTE_WRITE).doesNotContain(Access.REMOTE_PERSIST);
        assertThat(granted.contains(Access.REMOTE_FLUSH)).isEqualTo(flushes);
    }
}
