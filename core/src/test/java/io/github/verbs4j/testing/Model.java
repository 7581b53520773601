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
    private static final MethodHandle CALL =
            Linker.nativeLinker().downcallHandle(FunctionDescriptor.of(JAVA_LONG, JAVA_LONG, JAVA_LONG));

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

    public static void failQueue(int number) {
        assertThat((int) call("fail_queue", number, 0)).isZero();
    }

    public static void removeDevice() {
        call("remove_device", 0, 0);
    }

    public static void setPortActive(boolean active) {
        set("port_active", active);
    }

    public static void setCompletionQueuesShareable(boolean shareable) {
        set("cqs_shareable", shareable);
    }

    public static void setNetRaw(boolean allowed) {
        set("net_raw", allowed);
    }

    public static void setPaused(boolean paused) {
        set("paused", paused);
    }

    public static void progress() {
        call("progress", 0, 0);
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
        setCompletionQueuesShareable(true);
        setNetRaw(true);
        setPaused(false);
    }

    private static void set(String what, boolean value) {
        call("set_" + what, value ? 1 : 0, 0);
    }

    private static long call(String name, long first, long second) {
        try {
            return (long) CALL.invokeExact(LIBRARY.findOrThrow("model_" + name), first, second);
        } catch (Throwable e) {
            throw new AssertionError(e);
        }
    }
}
