package io.github.verbs4j.agent.internal;

import io.github.verbs4j.agent.internal.patch.Patcher;
import io.github.verbs4j.agent.internal.sockets.Sockets;
import io.github.verbs4j.internal.support.Beans;
import io.github.verbs4j.stream.internal.Counters;
import io.github.verbs4j.stream.internal.pairing.Host;
import io.github.verbs4j.stream.internal.pairing.Policy;
import java.lang.instrument.Instrumentation;
import java.lang.instrument.UnmodifiableClassException;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;

/** Reads the options, and patches the JDK. No device is opened, and no thread started, before the first socket. */
public final class Installer {
    private Installer() {}

    /**
     * A bad option ends the JVM. A JDK that cannot be patched stays on TCP, unless the options require RDMA.
     *
     * @return a test of whether a channel is on RDMA
     */
    public static Predicate<SocketChannel> install(String options, Instrumentation instrumentation) {
        Policy policy = parse(options);
        if (Boolean.getBoolean(Host.AGENT_PROPERTY)) {
            throw stop("the agent is given twice. Look in JAVA_TOOL_OPTIONS and JDK_JAVA_OPTIONS too.");
        }
        try {
            if (!System.getProperty("os.name").equals("Linux")) {
                throw new UnsupportedOperationException("RDMA needs Linux");
            }
            gainAccess(instrumentation);
            Counters.ALL.neverPublish();
            List<Class<?>> redirects = new ArrayList<>(Sockets.prepare(policy));
            if (Beans.areWanted()) {
                redirects.add(ManagementCalls.class);
                ManagementCalls.registerIfStarted();
            }
            Patcher.patch(instrumentation, redirects);
            System.setProperty(Host.AGENT_PROPERTY, "true");
        } catch (ReflectiveOperationException | UnmodifiableClassException | RuntimeException | LinkageError failure) {
            String why = "The agent cannot run on Java " + Runtime.version() + " here: "
                    + (failure.getCause() == null ? failure : failure.getCause());
            if (policy.requiresRdma()) {
                throw stop(why);
            }
            System.err.println("verbs4j: using TCP. " + why);
        }
        if (policy.reportsAtExit()) {
            Host.reportAtExit();
        }
        return Boolean.getBoolean(Host.AGENT_PROPERTY) ? Sockets::isOnRdma : _ -> false;
    }

    private static Policy parse(String options) {
        try {
            return Policy.parse(options);
        } catch (IllegalArgumentException bad) {
            throw stop("bad option of the agent: " + bad.getMessage() + ".");
        }
    }

    /** An exception from an agent would abort the JVM, with a stack trace and a core dump. */
    private static Error stop(String why) {
        System.err.println("verbs4j: " + why);
        System.exit(1);
        return new AssertionError();
    }

    private static void gainAccess(Instrumentation instrumentation) throws ReflectiveOperationException {
        Module own = Installer.class.getModule();
        Set<Module> us = Set.of(own);
        instrumentation.redefineModule(
                Object.class.getModule(),
                Set.of(),
                Map.of("jdk.internal.access", us),
                Map.of("sun.nio.ch", us, "java.io", us, "java.nio.channels.spi", us),
                Set.of(),
                Map.of());
        // No flag on the command line can name a module of this layer.
        Object javaLang = Class.forName("jdk.internal.access.SharedSecrets")
                .getMethod("getJavaLangAccess")
                .invoke(null);
        Class.forName("jdk.internal.access.JavaLangAccess")
                .getMethod("addEnableNativeAccess", Module.class)
                .invoke(javaLang, own);
    }
}
