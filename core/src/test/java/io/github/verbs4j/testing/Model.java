package io.github.verbs4j.testing;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.nio.file.Path;

/** The controls of the mlx5 model, as model.h has them. */
public final class Model {
    public static final int EIO = 5;
    public static final int ENOMEM = 12;
    public static final int EINVAL = 22;

    private static final SymbolLookup LIBRARY =
            SymbolLookup.libraryLookup(Path.of(System.getenv("MLX5_MODEL_LIBRARY")), Arena.global());
    private static final MethodHandle CALL = Linker.nativeLinker()
            .downcallHandle(FunctionDescriptor.of(JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG));

    /** How other adapters differ. model.h describes each, in this order. */
    public enum Quirk {
        NO_QUERY_QP,
        NO_INLINE_DATA,
        TWO_RAW_STATES,
        NO_SELF_LOOPBACK,
        NO_REUSE_AFTER_RESET,
        MLX4_FLOWS,
        FAILS_WITHOUT_ERRNO,
        READS_NEED_REMOTE_WRITE,
        NO_CQ_CHANNEL,
        NO_READS,
        NO_WRITES,
        NO_IOCTL,
        NO_PAGING,
        REAL_TIME_CLOCK
    }

    private Model() {}

    public static int liveObjects() {
        return (int) call("live_objects", 0, 0);
    }

    public static long pinnedBytes() {
        return call("pinned_bytes", 0, 0);
    }

    public static long commandCount() {
        return call("command_count", 0, 0);
    }

    public static long droppedFrames() {
        return call("dropped_frames", 0, 0);
    }

    public static void failCommand(int nth, int errno) {
        call("fail_command", nth, errno);
    }

    public static void failDestroy(int nth, int errno) {
        call("fail_destroy", nth, errno);
    }

    public static void delayCommands(int microseconds) {
        call("delay_commands", microseconds, 0);
    }

    /** Decides the order in which EFA carries out requests. */
    public static void setSeed(long seed) {
        call("set_seed", seed, 0);
    }

    public static void losePathQueries(int count) {
        call("lose_path_queries", count, 0);
    }

    public static int queuesOnVector(int vector) {
        return (int) call("queues_on_vector", vector, 0);
    }

    public static void failQueue(int number) {
        assertThat((int) call("fail_queue", number, 0)).isZero();
    }

    public static void removeDevice() {
        call("remove_device", 0, 0);
    }

    public static void setPortActive(boolean active) {
        set("port_active", active);
    }

    public static void setClockUpdating(boolean updating) {
        set("clock_updating", updating);
    }

    public static void setCompletionQueuesShareable(boolean shareable) {
        set("cqs_shareable", shareable);
    }

    public static void setNetRaw(boolean allowed) {
        set("net_raw", allowed);
    }

    /** Negative for none, as at the start. */
    public static void setLockedMemoryLimit(long bytes) {
        call("set_locked_memory_limit", bytes, 0);
    }

    /** Replaces the quirks that hold. */
    public static void setQuirks(Quirk... quirks) {
        long mask = 0;
        for (Quirk quirk : quirks) {
            mask |= 1L << quirk.ordinal();
        }
        call("set_quirks", mask, 0);
    }

    public static void setVendor(int vendorId, int partId) {
        call("set_vendor", vendorId, partId);
    }

    public static void clampSends(int gatherEntries, int inlineBytes) {
        call("clamp_sends", gatherEntries, inlineBytes);
    }

    /** Sets an entry of mlx5_0's table. The model's own are on {@code lo}, whose index is 1. */
    public static void setGid(int index, String address, String interfaceName, int interfaceIndex) {
        try (Arena arena = Arena.ofConfined()) {
            long text = arena.allocateFrom(address).address();
            long name = arena.allocateFrom(interfaceName).address();
            assertThat((int) call("set_gid", index, text, name, interfaceIndex)).isZero();
        }
    }

    public static void removeGid(int index) {
        assertThat((int) call("set_gid", index, 0)).isZero();
    }

    public static void clearGids() {
        call("clear_gids", 0, 0);
    }

    /** Sets the MTU of mlx5_0 or mlx5_1 to an {@code ibv_mtu}, or to Omni-Path's 6 or 7. */
    public static void setActiveMtu(int device, int code) {
        call("set_active_mtu", device, code);
    }

    public static void setInfinibandPort(int lid, int lmc, boolean grhRequired) {
        call("set_infiniband_port", lid, lmc, grhRequired ? 1 : 0, 0);
    }

    /**
     * Out-of-order placement: RDMA writes of at least this many bytes land only with their queue pair's next read,
     * send, atomic or completion, so shorter ones pass them. 0 holds none. While stalled they do not land, and those
     * wait.
     */
    public static void holdWrites(int bytes, boolean stalled) {
        call("hold_writes", bytes, stalled ? 1 : 0);
    }

    public static int heldWrites() {
        return (int) call("held_writes", 0, 0);
    }

    public static void setPaused(boolean paused) {
        set("paused", paused);
    }

    public static void progress() {
        call("progress", 0, 0);
    }

    /** While paused: completes a queue's signalled sends, and carries none out. */
    public static void completeSends(int queueNumber) {
        call("complete_sends", call("queue", queueNumber, 0), 0);
    }

    /** While paused: completes receives as if messages of this length had come, and moves no data. */
    public static void completeReceives(int queueNumber, int count, int length) {
        call("complete_receives", call("queue", queueNumber, 0), count, length, 0);
    }

    public static void inject(byte[] frame) {
        try (Arena arena = Arena.ofConfined()) {
            call("inject_frame", arena.allocateFrom(JAVA_BYTE, frame).address(), frame.length);
        }
    }

    /** Undoes every setting. */
    public static void restore() {
        failCommand(0, 0);
        failDestroy(0, 0);
        delayCommands(0);
        losePathQueries(0);
        setCompletionQueuesShareable(true);
        setNetRaw(true);
        setClockUpdating(false);
        setLockedMemoryLimit(-1);
        setPaused(false);
        call("restore_host", 0, 0);
    }

    private static void set(String what, boolean value) {
        call("set_" + what, value ? 1 : 0, 0);
    }

    private static long call(String name, long first, long second) {
        return call(name, first, second, 0, 0);
    }

    private static long call(String name, long first, long second, long third, long fourth) {
        try {
            return (long) CALL.invokeExact(LIBRARY.findOrThrow("model_" + name), first, second, third, fourth);
        } catch (Throwable e) {
            throw new AssertionError(e);
        }
    }
}
