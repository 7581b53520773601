package io.github.verbs4j.overhead;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.util.Objects.requireNonNull;

import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.Verbs;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.nio.file.Path;

/** The model, paused, so that it completes requests only when told to and takes no core. */
final class Card {
    private static final SymbolLookup MODEL = SymbolLookup.libraryLookup(
            Path.of(requireNonNull(System.getenv("MLX5_MODEL_LIBRARY"), "run this through scripts/bench")),
            Arena.global());
    private static final MethodHandle CALL =
            Linker.nativeLinker().downcallHandle(FunctionDescriptor.of(JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG));
    private static final MemorySegment COMPLETE_SENDS = MODEL.findOrThrow("model_complete_sends");
    private static final MemorySegment COMPLETE_RECEIVES = MODEL.findOrThrow("model_complete_receives");

    private Card() {}

    static ProtectionDomain open() {
        call(MODEL.findOrThrow("model_set_paused"), 1, 0, 0);
        return Verbs.open("mlx5_0").createProtectionDomain();
    }

    static long queue(int number) {
        return call(MODEL.findOrThrow("model_queue"), number, 0, 0);
    }

    static void completeSends(long queue) {
        call(COMPLETE_SENDS, queue, 0, 0);
    }

    static void completeReceives(long queue, int count) {
        call(COMPLETE_RECEIVES, queue, count, Workload.SIZE);
    }

    static void inject(MemorySegment frame) {
        call(MODEL.findOrThrow("model_inject_frame"), frame.address(), frame.byteSize(), 0);
    }

    static void delayCommands(int microseconds) {
        call(MODEL.findOrThrow("model_delay_commands"), microseconds, 0, 0);
    }

    static long call(MemorySegment function, long first, long second, long third) {
        try {
            return (long) CALL.invokeExact(function, first, second, third);
        } catch (Throwable e) {
            throw new LinkageError("calling the model", e);
        }
    }
}
