package io.github.verbs4j.netty;

import io.github.verbs4j.stream.internal.pairing.Host;
import io.github.verbs4j.stream.internal.pairing.Policy;
import io.netty.util.internal.logging.InternalLoggerFactory;
import java.nio.channels.SocketChannel;
import org.jspecify.annotations.Nullable;

/** The options of the channels that fall back to TCP. They are the agent's, and come from a system property. */
final class FallbackOptions {
    private static final String PROPERTY = "verbs4j.fallback";

    private static @Nullable Policy policy;
    private static boolean hasAnnounced;

    private FallbackOptions() {}

    /** The agent pairs every socket of the JDK's, so under it these channels are plain NIO. */
    static boolean isUnderAgent() {
        return Boolean.getBoolean(Host.AGENT_PROPERTY);
    }

    /** The agent has a copy of verbs4j of its own, and only its entry class is on the class path. */
    static boolean agentHasPutOnRdma(SocketChannel channel) {
        try {
            return (boolean) Class.forName("io.github.verbs4j.agent.Agent", false, ClassLoader.getSystemClassLoader())
                    .getMethod("isOnRdma", SocketChannel.class)
                    .invoke(null, channel);
        } catch (ReflectiveOperationException failure) {
            throw new IllegalStateException("Cannot ask the agent about a channel", failure);
        }
    }

    static synchronized Policy policy() {
        if (policy == null) {
            try {
                policy = Policy.parse(System.getProperty(PROPERTY, ""));
            } catch (IllegalArgumentException bad) {
                throw new IllegalArgumentException("Bad option in " + PROPERTY + ": " + bad.getMessage(), bad);
            }
            if (policy.reportsAtExit()) {
                Host.reportAtExit();
            }
        }
        return policy;
    }

    /** Logs once what connections will use. Call it after the devices have been opened, or it waits for that. */
    static synchronized void announce() {
        if (!hasAnnounced) {
            hasAnnounced = true;
            InternalLoggerFactory.getInstance(Rdma.class).info("verbs4j is {}", Host.describe(policy()));
        }
    }
}
