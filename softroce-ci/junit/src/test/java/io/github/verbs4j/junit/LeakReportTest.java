package io.github.verbs4j.junit;

import static io.github.verbs4j.junit.Outcomes.PASSED;
import static io.github.verbs4j.testing.DeviceFixture.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.abort;

import io.github.verbs4j.Context;
import io.github.verbs4j.Verbs;
import io.github.verbs4j.cm.CmOptions;
import io.github.verbs4j.cm.Connection;
import io.github.verbs4j.cm.ConnectionManager;
import io.github.verbs4j.cm.Listener;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Leaks of what is no resource of the lent context. */
@OnRig(
        value = {Rig.MODEL, Rig.VM},
        mainVmOnly = true)
class LeakReportTest {
    private static final InetSocketAddress HERE = new InetSocketAddress("192.0.2.1", 0);
    private static final List<AutoCloseable> LEFT_OPEN = new ArrayList<>();

    @AfterEach
    void closeWhatWasLeft() throws Exception {
        for (AutoCloseable left : LEFT_OPEN) {
            left.close();
        }
        LEFT_OPEN.clear();
    }

    private static Map<String, String> run(Class<?> tests) {
        return Outcomes.of(tests, Map.of("verbs4j.device", Rig.deviceName()));
    }

    private static <T extends AutoCloseable> T leave(T opened) {
        LEFT_OPEN.add(opened);
        return opened;
    }

    /** The lines between the heading and the advice. */
    private static List<String> named(String outcome) {
        assertThat(outcome).contains("FAILED");
        return outcome.lines()
                .filter(line -> line.startsWith("  "))
                .map(String::strip)
                .toList();
    }

    /** Returns the end that connected, and closes the other. */
    private static Connection connect(ConnectionManager manager) throws Exception {
        try (Listener listener = manager.listen(HERE)) {
            Future<Connection> client = manager.connectAsync(listener.localAddress(), CmOptions.defaults());
            try (Connection _ = listener.accept(PATIENCE).orElseThrow()) {
                return client.get();
            }
        }
    }

    @WithRdma
    static class UsesWhatIsLent {
        @Test
        void subscribes(Context context, ConnectedPair pair) {
            context.subscribe();
            context.subscribe().close();
            pair.near().subscribe();
        }

        @Test
        void connects(ConnectionManager manager) throws Exception {
            manager.listen(new InetSocketAddress(0));
            connect(manager);
            manager.subscribe();
        }

        @Test
        void tidy(ConnectionManager manager) throws Exception {
            connect(manager).close();
        }
    }

    @Test
    void subscriptionsListenersAndConnectionsAreNamedOnceEach() {
        Map<String, String> outcomes = run(UsesWhatIsLent.class);
        assertThat(named(outcomes.get("subscribes")))
                .satisfiesExactly(
                        line -> assertThat(line).isEqualTo("the subscription to " + Rig.deviceName()),
                        line -> assertThat(line).startsWith("the subscription to RC queue pair"));
        assertThat(named(outcomes.get("connects")))
                .satisfiesExactly(
                        line -> assertThat(line).startsWith("the listener on"),
                        line -> assertThat(line).startsWith("the connection from /192.0.2.1"),
                        line -> assertThat(line).isEqualTo("the subscription to the connection manager"));
        assertThat(outcomes).containsEntry("tidy", PASSED).hasSize(3);
    }

    @WithRdma
    static class OpensItsOwn {
        @Test
        @Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
        void context() {
            leave(Verbs.open(Rig.deviceName()));
            Verbs.open(Rig.deviceName()).close();
        }

        @Test
        @WithRdma(failOnLeak = false)
        void tolerated() {
            leave(Verbs.open(Rig.deviceName()));
        }

        @Test
        void givesUp() {
            leave(Verbs.open(Rig.deviceName()));
            abort("early");
        }

        @Nested
        class Inner {
            @Test
            void manager() throws Exception {
                ConnectionManager manager = leave(ConnectionManager.open());
                connect(manager).close();
                manager.listen(HERE);
            }
        }
    }

    @Test
    void whatATestOpenedItselfFailsItsClassAndIsLeftOpen() {
        String outcome = run(OpensItsOwn.class).get("OpensItsOwn");
        String context = "a context of " + Rig.deviceName();
        assertThat(outcome).startsWith("{verbs4j.leaks=" + context + ", opened in tolerated()} FAILED");
        assertThat(named(outcome))
                .satisfiesExactly(
                        line -> assertThat(line).isEqualTo(context + ", opened in context()"),
                        line -> assertThat(line)
                                .startsWith("the connection manager, opened in manager(), with [the listener on"));
        assertThat(LEFT_OPEN)
                .filteredOn(Context.class::isInstance)
                .hasSize(3)
                .allMatch(left -> ((Context) left).isOpen());
    }

    @WithRdma
    static class Shares {
        private static Context shared;
        private static ConnectionManager manager;

        private static final class Singleton {
            static final Context CONTEXT = leave(Verbs.open(Rig.deviceName()));
        }

        @BeforeAll
        static void first() {
            manager = ConnectionManager.open();
        }

        @Test
        void opensForLater() throws Exception {
            shared = Singleton.CONTEXT.device().open();
            connect(manager);
        }

        @AfterAll
        static void last() {
            shared.close();
            manager.close();
        }
    }

    @Test
    void whatTheClassClosesOrAnInitialiserKeepsIsNoLeak() {
        assertThat(run(Shares.class)).isEqualTo(Map.of("opensForLater", PASSED));
    }
}
