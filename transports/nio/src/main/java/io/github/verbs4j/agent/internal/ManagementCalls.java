package io.github.verbs4j.agent.internal;

import io.github.verbs4j.agent.internal.patch.Redirect;
import io.github.verbs4j.internal.support.Beans;
import io.github.verbs4j.stream.internal.Counters;
import java.lang.invoke.MethodHandle;
import javax.management.MBeanServer;
import javax.management.MBeanServerFactory;

/**
 * Registers the MXBean when somebody else starts JMX. Starting it also starts {@code java.util.logging}, which the
 * application could then no longer set up.
 */
final class ManagementCalls {
    private ManagementCalls() {}

    /** An agent before this one may have started it. */
    static void registerIfStarted() {
        MBeanServerFactory.findMBeanServer(null).forEach(ManagementCalls::register);
    }

    @Redirect(call = "MBeanServerFactory.createMBeanServer", in = "java.lang.management.ManagementFactory")
    static MBeanServer createPlatformServer(MethodHandle original) throws Throwable {
        MBeanServer server = (MBeanServer) original.invokeExact();
        register(server);
        return server;
    }

    private static void register(MBeanServer server) {
        Beans.Registration.add(server, Counters.TYPE, Counters.ALL);
    }
}
