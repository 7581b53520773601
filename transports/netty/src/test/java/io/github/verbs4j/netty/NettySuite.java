package io.github.verbs4j.netty;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import io.github.verbs4j.testing.Rig;
import io.netty.testsuite.transport.AbstractIoHandlerEventCountTest;
import io.netty.testsuite.transport.socket.AbstractSocketReuseFdTest;
import io.netty.testsuite.transport.socket.AbstractSocketTest;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.DynamicTest;
import org.junit.platform.commons.support.ReflectionSupport;
import org.junit.platform.engine.FilterResult;
import org.junit.platform.engine.TestDescriptor;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.PostDiscoveryFilter;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/**
 * Runs the socket tests of netty-testsuite, and reports each as a test of its own.
 * {@code -Dverbs4j.everyAllocator=true} runs them with Netty's three allocators instead of its default.
 */
final class NettySuite {
    private static final boolean EVERY_ALLOCATOR = Boolean.getBoolean("verbs4j.everyAllocator");

    /** It fails unless bytes come at a certain rate by the clock, which other work on the machine can prevent. */
    private static final String TIMED = "TrafficShapingHandlerTest";

    /** These allow a step only a few seconds, so they do not run beside the classes that keep the CPUs busy. */
    private static final Set<String> GIVING_SECONDS = Set.of(
            TIMED,
            "SocketAutoReadTest",
            "SocketDataReadInitialStateTest",
            "SocketExceptionHandlingTest",
            "SocketHalfClosedTest",
            "SocketReadPendingTest",
            "SocketSslSessionReuseTest");

    /** Enough for every run, where the rest is for a thorough one: echoes, files, half-closing and resets. */
    private static final Set<String> SAMPLE =
            Set.of("SocketEchoTest", "SocketFileRegionTest", "SocketHalfClosedTest", "SocketRstTest");

    private final SuiteTransport.Kind kind;
    private final Set<String> leftOut;
    private final Set<String> leftOutAndFound = new TreeSet<>();
    private final Queue<DynamicTest> outcomes = new ConcurrentLinkedQueue<>();

    /** Each of {@code leftOut} is a class, or a class and a method. */
    NettySuite(SuiteTransport.Kind kind, Set<String> leftOut) {
        this.kind = kind;
        this.leftOut = leftOut;
        // The tests log each case, and provoke warnings.
        List.of("rdma", "io.netty", "ServerTSH", "ClientTSH")
                .forEach(name -> System.setProperty("org.slf4j.simpleLogger.log." + name, "error"));
    }

    Stream<DynamicTest> runAll() {
        runInTwoParts(suite());
        assertThat(leftOutAndFound).isEqualTo(leftOut);
        assertThat(outcomes).hasSizeGreaterThan(100);
        return outcomes.stream();
    }

    Stream<DynamicTest> runAllIfThorough() {
        if (Rig.isThorough()) {
            return runAll();
        }
        runInTwoParts(suite().stream()
                .filter(test -> SAMPLE.contains(test.getSimpleName()))
                .toList());
        assertThat(outcomes).hasSizeGreaterThan(20);
        return outcomes.stream();
    }

    private void runInTwoParts(List<Class<?>> classes) {
        Map<Boolean, List<Class<?>>> parts = classes.stream()
                .collect(Collectors.partitioningBy(test -> GIVING_SECONDS.contains(test.getSimpleName())));
        run(parts.get(true));
        run(parts.get(false));
    }

    private void run(List<Class<?>> classes) {
        List<SuiteTransport> transports = new ArrayList<>();
        // Most of the time goes in sleeping, so classes run side by side. Their own time limits allow for no such load.
        LauncherDiscoveryRequestBuilder request = LauncherDiscoveryRequestBuilder.request()
                .configurationParameter("junit.jupiter.execution.parallel.enabled", "true")
                .configurationParameter("junit.jupiter.execution.parallel.mode.classes.default", "concurrent")
                .configurationParameter("junit.jupiter.execution.parallel.config.strategy", "fixed")
                .configurationParameter("junit.jupiter.execution.parallel.config.fixed.parallelism", "6")
                .configurationParameter("junit.jupiter.execution.timeout.mode", "disabled")
                .filters((PostDiscoveryFilter) this::unlessLeftOut);
        try {
            for (Class<?> test : classes) {
                transports.add(new SuiteTransport(kind, EVERY_ALLOCATOR));
                request.selectors(
                        DiscoverySelectors.selectClass(transports.getLast().subclass(test)));
            }
            LauncherFactory.create().execute(request.build(), new Outcomes());
        } finally {
            transports.forEach(SuiteTransport::close);
        }
    }

    private static List<Class<?>> suite() {
        List<Class<?>> suite = new ArrayList<>(ReflectionSupport.findAllClassesInPackage(
                AbstractSocketTest.class.getPackageName(),
                _ -> true,
                name -> name.matches(".*\\.(?!Abstract|Datagram)\\w+Test")));
        suite.add(AbstractSocketReuseFdTest.class);
        suite.add(AbstractIoHandlerEventCountTest.class);
        return suite;
    }

    /** The tests that docs/netty.md lists as left out, for a reason that matches. */
    static Set<String> listedInTheManual(String reason) throws IOException {
        return new TreeSet<>(Pattern.compile("(?m)^\\| `(\\w+Test(\\.\\w+)?)` \\| " + reason)
                .matcher(Files.readString(Rig.root().resolve("docs/netty.md")))
                .results()
                .map(row -> row.group(1))
                .toList());
    }

    /** Those that a transport with TCP's addresses and peers cannot run either. */
    static Set<String> leftOutOnTcpToo() throws IOException {
        return listedInTheManual(".*(outside the host|by the clock|Netty skips|Netty has disabled)");
    }

    private FilterResult unlessLeftOut(TestDescriptor test) {
        if (test.getSource().orElse(null) instanceof MethodSource method) {
            String type = method.getJavaClass().getSimpleName();
            for (String name : List.of(type + "." + method.getMethodName(), type)) {
                if (leftOut.contains(name)) {
                    leftOutAndFound.add(name);
                    // It ends its static executors for good, so one JVM can run it on only one kind of channel.
                    return FilterResult.includedIf(
                            name.equals(TIMED) && Rig.isThorough() && kind != SuiteTransport.Kind.RDMA_OR_TCP);
                }
            }
        }
        return FilterResult.included(null);
    }

    /** A test that Netty skips counts as failed, so that none is left out unlisted. */
    private final class Outcomes implements TestExecutionListener {
        @Override
        public void executionSkipped(TestIdentifier test, String reason) {
            outcomes.add(dynamicTest(test.getUniqueId(), () -> Assertions.fail("Skipped: " + reason)));
        }

        @Override
        public void executionFinished(TestIdentifier test, TestExecutionResult result) {
            Throwable failure = result.getThrowable().orElse(null);
            if (test.isTest() || failure != null) {
                String name = test.getSource().orElse(null) instanceof MethodSource method
                        ? method.getJavaClass().getSimpleName() + "." + method.getMethodName()
                        : test.getDisplayName();
                outcomes.add(dynamicTest(name, () -> {
                    if (failure != null) {
                        throw new AssertionError(name + ": " + test.getDisplayName(), failure);
                    }
                }));
            }
        }
    }
}
