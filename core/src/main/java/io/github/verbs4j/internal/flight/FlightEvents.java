package io.github.verbs4j.internal.flight;

import java.net.InetSocketAddress;
import java.util.function.LongSupplier;
import jdk.jfr.FlightRecorder;
import org.jspecify.annotations.Nullable;

/**
 * Tells Flight Recorder what the library does. Loading the first event class starts much of JFR, which is slow, and a
 * runtime image may have no {@code jdk.jfr} at all. So no event class is touched until someone else has started JFR.
 */
public final class FlightEvents {
    /** A step of connecting that has begun. It may end on another thread. */
    public interface Span {
        void finish(@Nullable Throwable failure);
    }

    // Not an enum, and no initialiser: a class whose initialiser overflows the stack is unusable for good.
    private static final int UNKNOWN = 0;
    private static final int ABSENT = 1;
    private static final int UNSTARTED = 2;
    private static final int STARTED = 3;

    private static volatile int recorder;

    private FlightEvents() {}

    /** Times {@code call}, which registers memory, and returns its result: an address or a negated errno. */
    public static long registering(String verb, Object device, long size, Object access, LongSupplier call) {
        return isStarted() ? RegistrationEvent.around(verb, device, size, access, call) : call.getAsLong();
    }

    /** Starts to time a step, or returns null if nothing is recorded. */
    public static @Nullable Span beginConnecting(
            String verb, @Nullable Object queuePair, @Nullable Object local, Object remote) {
        return isStarted() ? ConnectEvent.start(verb, queuePair, local, remote) : null;
    }

    /** Times {@code step}, and notes why it fails if it does. */
    public static void connecting(String verb, Object queuePair, Object remote, Runnable step) {
        Span span = beginConnecting(verb, queuePair, null, remote);
        Throwable failure = null;
        try {
            step.run();
        } catch (Throwable thrown) {
            failure = thrown;
            throw thrown;
        } finally {
            if (span != null) {
                span.finish(failure);
            }
        }
    }

    public static void disconnected(Object queuePair, Object local, Object remote, boolean byPeer) {
        if (isStarted()) {
            DisconnectEvent.record(queuePair, local, remote, byPeer);
        }
    }

    public static void asyncEvent(Object kind, Object device, Object resource, int port) {
        if (isStarted()) {
            DeviceEvent.record(kind, device, resource, port);
        }
    }

    /** Only once it {@link #isStarted}. */
    public static void requestFailed(Object queue, long id, Object operation, Object status, int vendorError) {
        FailedRequestEvent.record(queue, id, operation, status, vendorError);
    }

    public static boolean isStarted() {
        int known = recorder;
        if (known == UNKNOWN) {
            known = ModuleLayer.boot()
                            .findModule("jdk.jfr")
                            .filter(FlightEvents.class.getModule()::canRead)
                            .isPresent()
                    ? UNSTARTED
                    : ABSENT;
            recorder = known;
        }
        if (known == UNSTARTED && FlightRecorder.isInitialized()) {
            known = registerEvents();
            recorder = known;
        }
        return known == STARTED;
    }

    private static int registerEvents() {
        try {
            FlightRecorder.register(RegistrationEvent.class);
            FlightRecorder.register(ConnectEvent.class);
            FlightRecorder.register(DisconnectEvent.class);
            FlightRecorder.register(DeviceEvent.class);
            FlightRecorder.register(FailedRequestEvent.class);
            return STARTED;
        } catch (LinkageError broken) {
            // An earlier attempt ran out of stack or memory in an initialiser. RDMA must work without its events.
            return ABSENT;
        }
    }

    /** An IP address and port as people write them, and anything else as it prints. */
    static @Nullable String text(@Nullable Object value) {
        if (value instanceof InetSocketAddress address) {
            String host = address.isUnresolved()
                    ? address.getHostString()
                    : address.getAddress().getHostAddress();
            return (host.contains(":") ? "[" + host + "]" : host) + ":" + address.getPort();
        }
        return value == null ? null : value.toString();
    }
}
