package io.github.verbs4j.testing;

import java.util.function.Consumer;

/** What {@link ProbingLoader} makes the library call wherever the JVM could throw an {@link Error}. */
public final class Probe {
    /** Starts the name of a site that is the entry of a method, or a call out of the library. */
    public static final String CALL = "call ";

    /** Starts the name of a site that allocates. */
    public static final String ALLOCATION = "allocation ";

    private static final String INJECTED = "injected at ";

    private static volatile Consumer<String> listener = _ -> {};

    private Probe() {}

    /** The listener runs on the thread that reached the site, and what it throws comes out there. */
    public static void listen(Consumer<String> sites) {
        listener = sites;
    }

    public static void reached(String site) {
        listener.accept(site);
    }

    /** What the JVM could throw there. */
    public static VirtualMachineError errorAt(String site) {
        return site.startsWith(CALL) ? new StackOverflowError(INJECTED + site) : new OutOfMemoryError(INJECTED + site);
    }

    /** Fails if the error is a real one. */
    public static VirtualMachineError requireInjected(VirtualMachineError error) {
        if (!String.valueOf(error.getMessage()).startsWith(INJECTED)) {
            throw new AssertionError("This was not injected", error);
        }
        return error;
    }

    /** An error then disables the class for good, which no library can prevent. */
    public static boolean isInitialisingAClass() {
        return StackWalker.getInstance()
                .walk(frames -> frames.anyMatch(frame -> frame.getMethodName().equals("<clinit>")));
    }
}
