package io.github.verbs4j.stream.internal.pairing;

import io.github.verbs4j.Verbs;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.stream.internal.Counters;
import io.github.verbs4j.stream.internal.Lease;
import io.github.verbs4j.stream.internal.OpenStreams;
import java.net.InetAddress;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * What this host can do by RDMA. A failure is remembered for a second, so that a storm of connects does not repeat it.
 */
public final class Host {
    /** It is true under the agent, which then pairs every socket of the JDK's. */
    public static final String AGENT_PROPERTY = "verbs4j.agent";

    private static final long RETRY_NANOS = TimeUnit.SECONDS.toNanos(1);

    // This class's lock guards these.
    private static @Nullable Fallback obstacle;
    private static long obstacleNanos;
    private static int streamsAtObstacle;

    private Host() {}

    /**
     * The addresses at which a connection could be made now. The first call opens the devices.
     *
     * @throws VerbsException if there are none, saying why
     */
    public static List<InetAddress> requireAddresses() {
        try (Lease lease = lease()) {
            return lease.requireLocalAddresses();
        }
    }

    /** Takes a share in the connection manager, or throws why there is no device for it. */
    static Lease lease() {
        Counters.ALL.publish();
        try {
            // The connection manager's own message would hide that there is no device at all.
            if (!Lease.isOpen()) {
                Verbs.open().close();
            }
            return Lease.take();
        } catch (VerbsException failure) {
            met(Fallback.NO_DEVICE);
            throw failure;
        }
    }

    /** One line for a log, on what connections will use. It opens the devices. */
    public static String describe(Policy policy) {
        try {
            return "using RDMA at "
                    + requireAddresses().stream()
                            .map(InetAddress::getHostAddress)
                            .collect(Collectors.joining(", "))
                    + (policy.requiresRdma()
                            ? ", and requiring it of the peers that the options choose"
                            : " with peers that can, and TCP with the others");
        } catch (RuntimeException failure) {
            return (policy.requiresRdma() ? "unable to use RDMA, which is required. " : "using TCP. ")
                    + failure.getMessage();
        }
    }

    /**
     * If the devices are open, they stay so, which spares a client that seldom connects from opening them each time.
     */
    public static void keepDevicesOpen() {
        if (Lease.isOpen()) {
            Lease _ = Lease.take();
        }
    }

    /** Has one line written to standard error at exit, on what connections have used. */
    public static void reportAtExit() {
        Runnable report = () -> {
            Counters all = Counters.ALL;
            System.err.println("verbs4j: " + all.getRdmaConnections() + " connections by RDMA sent "
                    + all.getBytesSent() + " bytes and received " + all.getBytesReceived() + "; "
                    + all.getTcpConnections() + " by TCP " + all.getFallbacks());
        };
        Runtime.getRuntime()
                .addShutdownHook(Thread.ofPlatform().name("verbs4j-report").unstarted(report));
    }

    static synchronized void met(Fallback found) {
        obstacle = found;
        obstacleNanos = System.nanoTime();
        streamsAtObstacle = OpenStreams.count();
    }

    /** What an attempt has just met, unless a stream has been freed since, which may have made room. */
    static synchronized @Nullable Fallback recentObstacle() {
        if (obstacle != null
                && (System.nanoTime() - obstacleNanos > RETRY_NANOS || OpenStreams.count() < streamsAtObstacle)) {
            obstacle = null;
        }
        return obstacle;
    }
}
