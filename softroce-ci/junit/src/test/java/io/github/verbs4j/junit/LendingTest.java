package io.github.verbs4j.junit;

import static io.github.verbs4j.junit.Outcomes.PASSED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.abort;

import io.github.verbs4j.Access;
import io.github.verbs4j.Context;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.ResourceGroup;
import io.github.verbs4j.address.Transport;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.net.InetAddress;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;

@OnRig(mainVmOnly = true)
class LendingTest {
    private static final Set<Context> LENT = ConcurrentHashMap.newKeySet();

    @BeforeEach
    void forgetContexts() {
        LENT.clear();
    }

    private static Map<String, String> run(Class<?> tests, Map<String, String> configuration) {
        Map<String, String> all = new HashMap<>(Map.of("verbs4j.device", Rig.deviceName()));
        all.putAll(configuration);
        Map<String, String> outcomes = Outcomes.of(tests, all);
        assertThat(LENT).noneMatch(Context::isOpen);
        return outcomes;
    }

    private static void transfer(ConnectedPair pair) throws InterruptedException {
        byte[] data = DeviceFixture.random(5000, pair.near().number());
        try (MemoryRegion source = pair.domain().allocate(data.length);
                MemoryRegion target = pair.domain().allocate(data.length, Access.LOCAL_WRITE)) {
            source.buffer(0, data.length).put(data);
            pair.far().receive(1, target, 0, data.length);
            pair.near().send(2, source, 0, data.length);
            DeviceFixture.succeed(pair.far().receiveCompletions());
            assertThat(DeviceFixture.bytes(target)).isEqualTo(data);
        }
    }

    @WithRdma
    static class Scopes {
        private static Context ofClass;

        private final Context ofInstance;
        private ConnectedPair before;

        @AutoClose
        private final MemoryRegion closedByJunit;

        Scopes(ProtectionDomain domain) {
            ofInstance = domain.context();
            closedByJunit = domain.allocate(64);
            LENT.add(ofInstance);
        }

        @BeforeAll
        static void first(Context context) {
            ofClass = context;
            LENT.add(context);
        }

        @BeforeEach
        void before(ConnectedPair pair) {
            before = pair;
        }

        @Test
        void twoPairs(ConnectedPair one, Context context, ConnectedPair two) throws InterruptedException {
            assertThat(context).isSameAs(ofInstance).isNotSameAs(ofClass).hasToString(Rig.deviceName());
            assertThat(one).isSameAs(before).isNotSameAs(two);
            transfer(one);
            transfer(two);
        }

        @Nested
        class Inner {
            @Test
            void nested(ProtectionDomain domain) {
                assertThat(domain).isSameAs(before.domain()).isSameAs(closedByJunit.domain());
            }
        }

        @AfterEach
        void after(ConnectedPair pair) {
            assertThat(pair).isSameAs(before);
            assertThat(pair.far().isOpen()).isTrue();
        }

        @AfterAll
        static void last(Context context) {
            assertThat(context).isSameAs(ofClass).matches(Context::isOpen);
        }
    }

    @Test
    void eachTestSharesAContextWithItsOwnSetUpAlone() {
        assertThat(run(Scopes.class, Map.of())).isEqualTo(Map.of("twoPairs", PASSED, "nested", PASSED));
        assertThat(LENT).hasSize(3);
    }

    @Test
    void contextsAreClosedEvenIfJunitClosesNoAutoCloseable() {
        run(Scopes.class, Map.of("junit.jupiter.extensions.store.close.autocloseable.enabled", "false"));
        assertThat(LENT).hasSize(3);
    }

    @WithRdma
    static class Parallel {
        private static final CyclicBarrier TOGETHER = new CyclicBarrier(3);

        @RepeatedTest(3)
        void overlaps(ConnectedPair pair) throws Exception {
            LENT.add(pair.domain().context());
            TOGETHER.await(DeviceFixture.PATIENCE.toSeconds(), TimeUnit.SECONDS);
            transfer(pair);
        }
    }

    @Test
    void parallelTestsHaveAContextEach() {
        String parallel = "junit.jupiter.execution.parallel.";
        Map<String, String> configuration = Map.of(
                parallel + "enabled", "true",
                parallel + "mode.default", "concurrent",
                parallel + "config.strategy", "fixed",
                parallel + "config.fixed.parallelism", "4");
        assertThat(run(Parallel.class, configuration).values()).containsExactly(PASSED, PASSED, PASSED);
        assertThat(LENT).hasSize(3);
    }

    @WithRdma
    static class Leaky {
        @BeforeAll
        static void first(Context context) {
            context.createProtectionDomain();
        }

        @BeforeEach
        void note(Context context) {
            LENT.add(context);
        }

        @Test
        void leaks(ConnectedPair pair) {
            pair.domain().allocate(4096);
            pair.domain().udQueuePair().create().joinMulticast(InetAddress.ofLiteral("239.1.2.3"));
            pair.domain().context().completionQueue(7).create();
            ResourceGroup group = pair.domain().createResourceGroup();
            group.adopt(pair.domain().allocate(64));
        }

        @Test
        @WithRdma(failOnLeak = false)
        void tolerated(ProtectionDomain domain) {
            domain.allocate(4096);
        }

        @Test
        void closesTheContext(ConnectedPair pair) {
            pair.domain().allocate(4096).context().close();
        }

        @Test
        void givesUp(ProtectionDomain domain) {
            domain.allocate(4096);
            abort("early");
        }
    }

    @Test
    void leaksAreNamedWithoutWhatClosesWithThem() {
        Map<String, String> outcomes = run(Leaky.class, Map.of());
        String region = "a memory region of 4 KiB on " + Rig.deviceName();
        assertThat(outcomes.get("leaks").lines().map(String::strip))
                .satisfiesExactly(
                        line -> assertThat(line).isEqualTo("FAILED leaks(ConnectedPair) left open:"),
                        line -> assertThat(line).startsWith("a resource group"),
                        line -> assertThat(line).startsWith("the membership of").contains("ef01:0203"),
                        line -> assertThat(line).startsWith("UD queue pair"),
                        line -> assertThat(line).isEqualTo(region),
                        line -> assertThat(line).startsWith("a completion queue of 7"),
                        line -> assertThat(line).contains("failOnLeak = false"));
        assertThat(outcomes.get("Leaky")).startsWith("FAILED").contains("a protection domain");
        assertThat(outcomes)
                .containsEntry("tolerated", "{verbs4j.leaks=" + region + "} " + PASSED)
                .containsEntry("closesTheContext", PASSED)
                .containsEntry("givesUp", "ABORTED early");
        assertThat(LENT).hasSize(4);
    }

    @Test
    @OnRig(value = Rig.VM, mainVmOnly = true)
    void pairsAreConnectedOnIwarpToo() {
        assertThat(run(OnIwarp.class, Map.of("verbs4j.device", "siw0"))).isEqualTo(Map.of("twoPairs", PASSED));
    }

    @WithRdma
    static class OnIwarp {
        @Test
        void twoPairs(ConnectedPair one, ConnectedPair two) throws InterruptedException {
            assertThat(one.near().transport()).isEqualTo(Transport.IWARP);
            transfer(one);
            transfer(two);
        }
    }

    @Test
    void aWrongNameIsToldTheRightOnes() {
        assertThat(run(Parallel.class, Map.of("verbs4j.device", "absent0")).values())
                .hasSize(3)
                .allSatisfy(outcome -> assertThat(outcome).contains("FAILED", "'absent0'", Rig.deviceName()));
    }
}
