package io.github.verbs4j.netty;

import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.stream.internal.pairing.Host;
import org.jspecify.annotations.Nullable;

/**
 * Tells whether this transport can be used, as {@code Epoll} does for Netty's own. Devices come and go, so each call
 * looks again, which takes milliseconds.
 */
public final class Rdma {
    private Rdma() {}

    /**
     * Whether a connection could be made: a port is active and has an IP address, and there is locked memory for one.
     */
    public static boolean isAvailable() {
        return unavailabilityCause() == null;
    }

    /**
     * Insists on {@link #isAvailable}.
     *
     * @throws UnsatisfiedLinkError saying what is missing, and how to get it
     */
    public static void ensureAvailability() {
        Throwable cause = unavailabilityCause();
        if (cause != null) {
            throw (Error) new UnsatisfiedLinkError("RDMA is not available: " + cause.getMessage()).initCause(cause);
        }
    }

    /** What is missing, or null if nothing is. */
    public static @Nullable Throwable unavailabilityCause() {
        try {
            Host.requireAddresses();
            return null;
        } catch (VerbsException e) {
            return e;
        }
    }
}
