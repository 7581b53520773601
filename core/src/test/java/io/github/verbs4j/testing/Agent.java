package io.github.verbs4j.testing;

import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import javax.management.InstanceNotFoundException;
import javax.management.JMException;
import javax.management.ObjectName;
import javax.management.openmbean.CompositeData;
import javax.management.openmbean.TabularData;

/** The agent's jar, and the figures of the agent that this JVM runs under, which only its MXBean shows. */
public final class Agent {
    /** On the rig {@code model-agent}, the agent's options choose the first and leave the second on TCP. */
    public static final InetAddress RDMA_HOST = InetAddress.ofLiteral("127.0.0.1");

    public static final InetAddress TCP_HOST = InetAddress.ofLiteral("127.0.0.2");

    private Agent() {}

    /** The JVM's option, with these options for the agent. */
    public static String flag(String options) {
        return "-javaagent:" + Rig.root().resolve("transports/nio/target/verbs4j-agent.jar") + "=" + options;
    }

    /** An attribute such as {@code BytesSent}; 0 before the first socket. */
    public static long count(String attribute) {
        return read(attribute) instanceof Number number ? number.longValue() : 0;
    }

    /** How many connections are on TCP for a reason such as {@code NO_AGENT}. */
    public static long fallbacks(String reason) {
        CompositeData row = read("Fallbacks") instanceof TabularData rows ? rows.get(new Object[] {reason}) : null;
        return row == null ? 0 : (Long) row.get("value");
    }

    private static Object read(String attribute) {
        try {
            return ManagementFactory.getPlatformMBeanServer()
                    .getAttribute(new ObjectName("io.github.verbs4j:type=Streams"), attribute);
        } catch (InstanceNotFoundException notYet) {
            return null;
        } catch (JMException e) {
            throw new AssertionError(e);
        }
    }
}
