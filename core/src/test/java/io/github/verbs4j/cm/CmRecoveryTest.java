package io.github.verbs4j.cm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.verbs4j.Context;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.event.EventQueue;
import io.github.verbs4j.testing.BusyCarriers;
import io.github.verbs4j.testing.Fabric;
import io.github.verbs4j.testing.Hosts;
import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.OnFabric;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.time.Duration;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

/** Trouble that passes must leave a connection manager working. */
@OnRig(Rig.MODEL)
class CmRecoveryTest extends CmFixture {
    @Test
    void aListenerWhoseDeviceIsRemovedClosesAndWakesItsWaiter() throws Exception {
        Listener listener = listen(Hosts.ROCE);
        Future<?> waiter = blocked(() -> listener.accept(PATIENCE));
        Model.removeDevice();
        assertThatThrownBy(() -> result(waiter)).hasCauseInstanceOf(ResourceClosedException.class);
    }

    @Test
    void aManagerReplacesAContextThatHasFailedAndClosesItOnceUnused() throws Exception {
        manager.close();
        manager = ConnectionManager.open();
        Ends before = connect(Hosts.ROCE);
        Context first = before.client().context();
        Model.removeDevice();
        eventually("the manager has a new context", () -> hasContextOtherThan(first));
        Ends after = connect(Hosts.ROCE);
        assertCarries(after.client(), after.server());
        assertThat(first.isOpen()).as("while its queue pairs are open").isTrue();

        before.client().close();
        before.server().close();
        Context second = after.client().context();
        Model.removeDevice();
        eventually("the manager has a third context", () -> hasContextOtherThan(second));
        assertThat(first.isOpen()).isFalse();
    }

    private boolean hasContextOtherThan(Context failed) {
        try (Route route = manager.resolve(Hosts.at(Hosts.ROCE, 9))) {
            return !route.context().equals(failed);
        } catch (VerbsException notYet) {
            return false;
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    /** Eleven are more than the kernel sends for one call. A tenth of this timeout would be hours. */
    @Test
    @OnFabric(Fabric.INFINIBAND)
    void lostPathQueriesAreSoonSentAgainHoweverLongTheTimeout() throws Exception {
        Model.losePathQueries(11);
        CmOptions patient = CmOptions.defaults().withTimeout(Duration.ofDays(1));
        try (Route route = result(manager.resolveAsync(Hosts.at(Hosts.ROCE, 9), patient))) {
            assertThat(route.context()).isSameAs(context);
        }
    }

    @Test
    void connectingAndDisconnectingNeedNoVirtualThread() throws Exception {
        Listener listener = listen(Hosts.ROCE);
        EventQueue<ConnectionEvent> events = manager.subscribe();
        try (BusyCarriers _ = new BusyCarriers()) {
            manager.connectAsync(listener.localAddress(), OPTIONS);
            Connection server = listener.accept(PATIENCE).orElseThrow();
            events.await(PATIENCE).orElseThrow().endpoint().orElseThrow().close();
            eventually("the server hears of it", () -> !server.isConnected());
        }
    }
}
