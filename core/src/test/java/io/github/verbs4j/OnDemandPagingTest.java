package io.github.verbs4j;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIndexOutOfBoundsException;

import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Link;
import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@OnRig(Rig.MODEL)
class OnDemandPagingTest extends DeviceFixture {
    private static final int MIB = 1 << 20;
    private static final long FILE_SIZE = 5L << 30;

    @TempDir
    Path folder;

    /** A sparse file that ends with 100 random bytes. */
    private Path largeFile() throws IOException {
        Path path = folder.resolve("large");
        try (RandomAccessFile file = new RandomAccessFile(path.toFile(), "rw")) {
            file.seek(FILE_SIZE - 100);
            file.write(random(100, 1));
        }
        return path;
    }

    @Test
    void fileBeyondTheLockedMemoryLimitIsReadByAPeer() throws Exception {
        Path file = largeFile();
        Model.setLockedMemoryLimit(Model.pinnedBytes() + MIB);
        assertThatExceptionOfType(VerbsException.class)
                .isThrownBy(() -> domain.map(file, Access.REMOTE_READ))
                .withMessageContaining("ENOMEM");
        MemoryRegion source = domain.map(file, Access.REMOTE_READ, Access.ON_DEMAND);
        MemoryRegion target = blank(100);
        Link<RcQueuePair> link = link();

        link.near().read(1, target, 0, 100, source.remoteBuffer(), FILE_SIZE - 100);
        succeed(link.near().sendCompletions());

        assertThat(bytes(target)).isEqualTo(random(100, 1));
        assertThat(source.access()).containsExactly(Access.REMOTE_READ, Access.ON_DEMAND);
        assertThat(context.registeredBytes()).isEqualTo(100);
    }

    @Test
    @Tag("no-qemu-user")
    void fileThatShrinksFailsTheReadAndThePrefetch() throws Exception {
        Path path = largeFile();
        MemoryRegion source = domain.map(path, Access.REMOTE_READ, Access.ON_DEMAND);
        try (RandomAccessFile file = new RandomAccessFile(path.toFile(), "rw")) {
            file.setLength(MIB);
        }
        Link<RcQueuePair> link = link();
        link.near().read(1, blank(100), 0, 100, source.remoteBuffer(), 2 * MIB);

        assertThat(take(link.near().sendCompletions(), 1).getFirst().status())
                .isEqualTo(CompletionStatus.REMOTE_ACCESS_ERROR);
        source.prefetch(0, MIB);
        assertThatExceptionOfType(VerbsException.class)
                .isThrownBy(() -> source.prefetch(2 * MIB, 1))
                .withMessageContainingAll("ibv_advise_mr", "truncated");
    }

    @Test
    @Tag("no-qemu-user")
    void prefetchBringsInItsRangeAndNoMore() throws Throwable {
        MemoryRegion region = domain.allocate(256 * MIB, Access.ON_DEMAND);
        region.prefetch(32 * MIB, 160 * MIB);

        assertThat(isResident(region, 0)).isFalse();
        assertThat(isResident(region, 32 * MIB)).isTrue();
        assertThat(isResident(region, 191 * MIB)).isTrue();
        assertThat(isResident(region, 224 * MIB)).isFalse();
        assertThatIndexOutOfBoundsException().isThrownBy(() -> region.prefetch(1, 256 * MIB));
        region.close();
        assertThatExceptionOfType(ResourceClosedException.class).isThrownBy(() -> region.prefetch(0, 1));
    }

    private static boolean isResident(MemoryRegion region, long offset) throws Throwable {
        Linker linker = Linker.nativeLinker();
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment page = arena.allocate(1);
            int result = (int) linker.downcallHandle(
                            linker.defaultLookup().findOrThrow("mincore"),
                            FunctionDescriptor.of(JAVA_INT, JAVA_LONG, JAVA_LONG, ADDRESS))
                    .invokeExact(region.segment().address() + offset, 1L, page);
            assertThat(result).isZero();
            return (page.get(JAVA_BYTE, 0) & 1) != 0;
        }
    }

    @Test
    void attributesTellWhatEachQueuePairCanDo() {
        DeviceAttributes device = context.attributes();
        assertThat(device.supportsOnDemandPaging()).isTrue();
        assertThat(device.rcOnDemandOperations()).containsExactly(OnDemandOperation.values());
        assertThat(device.ucOnDemandOperations()).isEmpty();
        assertThat(device.udOnDemandOperations()).containsExactly(OnDemandOperation.SEND);
    }

    @Test
    @OnRig({Rig.MODEL, Rig.VM})
    void deviceWithoutPagingPinsTheRegion() {
        if (Rig.current() == Rig.MODEL) {
            Model.setQuirks(Model.Quirk.NO_PAGING);
        }
        try (Context plain = Verbs.open(Rig.deviceName())) {
            MemoryRegion region = plain.createProtectionDomain().allocate(100, Access.ON_DEMAND, Access.REMOTE_READ);
            region.prefetch(0, 100);

            assertThat(plain.attributes().supportsOnDemandPaging()).isFalse();
            assertThat(region.access()).containsExactly(Access.REMOTE_READ);
            assertThat(plain.registeredBytes()).isEqualTo(100);
        }
    }
}
