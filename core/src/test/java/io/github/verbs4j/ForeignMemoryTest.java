package io.github.verbs4j;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatIndexOutOfBoundsException;

import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.error.UnsupportedVerbException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Link;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Program;
import io.github.verbs4j.testing.Rig;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Memory that the CPU does not reach: an adapter's own, and a dma-buf, for which the model takes a sealed memfd. */
@OnRig(Rig.MODEL)
class ForeignMemoryTest extends DeviceFixture {
    private static final int MFD_ALLOW_SEALING = 2;
    private static final int F_ADD_SEALS = 1033;
    private static final int F_SEAL_SHRINK = 2;

    private static int call(String name, long first, long second, long third) throws Throwable {
        Linker linker = Linker.nativeLinker();
        return (int) linker.downcallHandle(
                        linker.defaultLookup().findOrThrow(name),
                        FunctionDescriptor.of(JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_LONG))
                .invokeExact(first, second, third);
    }

    /** Its bytes from offset 5000 on are registered. The descriptor is closed at once. */
    private MemoryRegion dmaBuf(byte[] bytes) throws Throwable {
        int descriptor = call("memfd_create", Arena.global().allocateFrom("gpu").address(), MFD_ALLOW_SEALING, 0);
        try {
            Files.write(Path.of("/proc/self/fd/" + descriptor), bytes);
            assertThat(call("fcntl", descriptor, F_ADD_SEALS, F_SEAL_SHRINK)).isZero();
            return domain.registerDmaBuf(descriptor, 5000, bytes.length - 5000, Access.REMOTE_WRITE);
        } finally {
            call("close", descriptor, 0, 0);
        }
    }

    @Test
    void aDmaBufIsWrittenReadIntoAndSentFrom() throws Throwable {
        byte[] expected = Arrays.copyOfRange(random(5300, 1), 5000, 5300);
        MemoryRegion gpu = dmaBuf(random(5300, 1));
        MemoryRegion host = filled(random(100, 2));
        MemoryRegion back = blank(300);
        RcQueuePair pair = link().near();
        pair.write(1, host, 0, 100, gpu.remoteBuffer(), 0);
        pair.read(2, gpu, 200, 65, host.remoteBuffer(), 0);
        pair.write(3, gpu, 0, 300, back.remoteBuffer(), 0, SendFlags.FENCE);
        assertThat(take(pair.sendCompletions(), 3)).allMatch(done -> done.status() == CompletionStatus.SUCCESS);
        System.arraycopy(random(100, 2), 0, expected, 0, 100);
        System.arraycopy(random(100, 2), 0, expected, 200, 65);
        assertThat(bytes(back)).isEqualTo(expected);
        assertThat(context.registeredBytes()).isEqualTo(400);
    }

    @Test
    void shortReadsAndAtomicsPutTheirAnswersThere() throws Throwable {
        RcQueuePair pair = link().near();
        for (MemoryRegion region : List.of(dmaBuf(new byte[5048]), domain.allocateOnDevice(48, Access.LOCAL_WRITE))) {
            RemoteBuffer peer = filled(random(48, 1)).remoteBuffer();
            MemoryRegion back = blank(48);
            pair.fetchAndAdd(1, region, 0, blank(8).remoteBuffer(), 0, 1, SendFlags.NONE);
            pair.read(2, region, 8, 1, peer, 8);
            pair.read(3, region, 9, 39, peer, 9);
            pair.write(4, region, 0, 48, back.remoteBuffer(), 0, SendFlags.FENCE);
            assertThat(take(pair.sendCompletions(), 4)).allMatch(done -> done.status() == CompletionStatus.SUCCESS);
            assertThat(bytes(back)).startsWith(new byte[8]).endsWith(Arrays.copyOfRange(random(48, 1), 8, 48));
        }
    }

    @Test
    void whatIsNoDmaBufIsNamed() {
        assertThatExceptionOfType(VerbsException.class)
                .isThrownBy(() -> domain.registerDmaBuf(0, 0, 100))
                .withMessageContainingAll("ibv_reg_dmabuf_mr", "no dma-buf");
        assertThatIllegalArgumentException().isThrownBy(() -> domain.registerDmaBuf(0, -1, 100));
    }

    /** Each of these would have a provider touch an address that is not mapped. */
    @Test
    void requestsThatTheCpuWouldCopyAreRefused() throws Throwable {
        RcQueuePair pair = Link.of(domain.rcQueuePair().maxScatter(2)).near();
        RawPacketQueuePair frames = domain.rawPacketQueuePair().create();
        MemoryRegion host = blank(1000);
        for (MemoryRegion region : List.of(dmaBuf(new byte[6000]), domain.allocateOnDevice(1000, Access.LOCAL_WRITE))) {
            List<Runnable> requests = List.of(
                    () -> pair.send(1, region, 0, 8, SendFlags.INLINE),
                    () -> pair.receive(1, region, 0, 1000),
                    () -> pair.newReceiveBatch(1).receive(1, host, 0, 1).and(region, 0, 900),
                    () -> frames.send(1, region, 0, 100),
                    () -> frames.newBatch(1).send(1, region, 0, 100));
            assertThat(requests)
                    .allSatisfy(request -> assertThatIllegalArgumentException()
                            .isThrownBy(request::run)
                            .withMessageContaining("with the CPU"));
            assertThatIllegalStateException().isThrownBy(region::segment);
            assertThatExceptionOfType(UnsupportedVerbException.class).isThrownBy(region::changeAccess);
        }
    }

    @Test
    void aSmallMessageIsReceivedOnceLibmlx5IsToldNotToCopy() throws Exception {
        ProcessBuilder child = Program.command(Program.java(List.of(), Receiver.class));
        child.environment().put("MLX5_SCATTER_TO_CQE", "0");
        Program.run(child);
    }

    static final class Receiver extends DeviceFixture {
        void main() throws InterruptedException {
            openDevice();
            Link<RcQueuePair> link = link();
            MemoryRegion region = domain.allocateOnDevice(8, Access.LOCAL_WRITE);
            link.far().receive(1, region, 0, 8);
            link.near().send(1, filled(random(8, 1)), 0, 8);
            succeed(link.far().receiveCompletions());
            byte[] received = new byte[8];
            region.copyOut(0, MemorySegment.ofArray(received));
            assertThat(received).isEqualTo(random(8, 1));
        }
    }

    @Test
    void aPeerAddsToACounterOnTheDevice() throws Exception {
        MemoryRegion counters = domain.allocateOnDevice(24, Access.REMOTE_ATOMIC);
        counters.copyIn(8, MemorySegment.ofArray(new long[] {40}));
        RcQueuePair pair = link().near();
        pair.fetchAndAdd(1, blank(8), 0, counters.remoteBuffer(), 8, 2, SendFlags.NONE);
        succeed(pair.sendCompletions());
        long[] values = {-1, -1, -1};
        counters.copyOut(0, MemorySegment.ofArray(values));
        assertThat(values).containsExactly(0, 42, 0);

        assertThatIllegalArgumentException().isThrownBy(() -> counters.copyIn(2, MemorySegment.ofArray(new int[1])));
        assertThatIndexOutOfBoundsException().isThrownBy(() -> counters.copyOut(4, MemorySegment.ofArray(values)));
        counters.close();
        assertThatExceptionOfType(ResourceClosedException.class)
                .isThrownBy(() -> counters.copyOut(0, MemorySegment.ofArray(values)));
    }

    @Test
    void deviceMemoryRunsOutAndComesBack() {
        long all = context.attributes().deviceMemoryBytes();
        MemoryRegion first = domain.allocateOnDevice(all);
        assertThatExceptionOfType(VerbsException.class)
                .isThrownBy(() -> domain.allocateOnDevice(4))
                .withMessageContaining("too little of its memory");
        first.close();
        assertThat(domain.allocateOnDevice(all).size()).isEqualTo(all);
    }
}
