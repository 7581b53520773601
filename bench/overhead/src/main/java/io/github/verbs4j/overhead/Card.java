package io.github.verbs4j.overhead;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.util.Objects.requireNonNull;

import io.github.verbs4j.CompletionQueue;
import io.github.verbs4j.Context;
import io.github.verbs4j.DataPath;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.Verbs;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The model, paused, so that it completes requests only when told to and takes no core. */
final class Card {
    private static final SymbolLookup MODEL = SymbolLookup.libraryLookup(
            Path.of(requireNonNull(System.getenv("MLX5_MODEL_LIBRARY"), "run this through scripts/bench")),
            Arena.global());
    private static final MethodHandle CALL =
            Linker.nativeLinker().downcallHandle(FunctionDescriptor.of(JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG));
    private static final MemorySegment COMPLETE_SENDS = MODEL.findOrThrow("model_complete_sends");
    private static final MemorySegment COMPLETE_RECEIVES = MODEL.findOrThrow("model_complete_receives");

    private static final MemorySegment PROGRESS = MODEL.findOrThrow("model_progress");
    private static final String DATA_PATH = "verbs4j.dataPath";
    private static final List<Context> OPENED = new ArrayList<>();

    /** Whether each queue that a transport has made for itself is direct. */
    private static final List<Boolean> NOTED = new ArrayList<>();

    /** The address of the model's device, at any port. */
    static final InetSocketAddress ADDRESS = new InetSocketAddress("192.0.2.1", 0);

    private Card() {}

    /** Runs {@code maker} with the property that chooses the data path, and checks the path of all that it opens. */
    static <T> T onPath(boolean direct, Supplier<T> maker) {
        OPENED.clear();
        NOTED.clear();
        // A build with no direct path fails to link here, and its direct cases are then left out.
        System.setProperty(DATA_PATH, direct ? DataPath.DIRECT.name().toLowerCase(Locale.ROOT) : "verbs");
        T made = maker.get();
        System.clearProperty(DATA_PATH);
        Stream<Boolean> opened = OPENED.stream()
                .flatMap(context -> context.liveResources().stream())
                .filter(CompletionQueue.class::isInstance)
                .map(queue -> isDirect((CompletionQueue) queue));
        List<Boolean> paths = Stream.concat(opened, NOTED.stream()).distinct().toList();
        if (!paths.equals(List.of(direct))) {
            throw new IllegalStateException("Not every queue is on the " + (direct ? "direct" : "verbs") + " path");
        }
        return made;
    }

    /** By reflection, since an older build that is run beside this one has only the verbs path, and no such method. */
    private static boolean isDirect(CompletionQueue queue) {
        try {
            Object path = CompletionQueue.class.getMethod("dataPath").invoke(queue);
            return ((Enum<?>) path).name().equals("DIRECT");
        } catch (NoSuchMethodException e) {
            return false;
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("asking for the data path", e);
        }
    }

    static void notePath(boolean direct) {
        NOTED.add(direct);
    }

    static void setPaused(boolean paused) {
        call(MODEL.findOrThrow("model_set_paused"), paused ? 1 : 0, 0, 0);
    }

    static ProtectionDomain open() {
        setPaused(true);
        OPENED.removeIf(context -> !context.isOpen());
        OPENED.add(Verbs.open("efa".equals(System.getenv("MLX5_MODEL_FABRIC")) ? "efa_0" : "mlx5_0"));
        return OPENED.getLast().createProtectionDomain();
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

    /** Carries out what is posted, and raises the events that are due. */
    static void progress() {
        call(PROGRESS, 0, 0, 0);
    }

    static void inject(MemorySegment frame) {
        call(MODEL.findOrThrow("model_inject_frame"), frame.address(), frame.byteSize(), 0);
    }

    static void setPortActive(boolean active) {
        call(MODEL.findOrThrow("model_set_port_active"), active ? 1 : 0, 0, 0);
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
