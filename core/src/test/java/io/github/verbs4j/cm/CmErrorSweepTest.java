package io.github.verbs4j.cm;

import static io.github.verbs4j.testing.DeviceFixture.PATIENCE;
import static io.github.verbs4j.testing.DeviceFixture.result;
import static io.github.verbs4j.testing.Hosts.at;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.testing.Child;
import io.github.verbs4j.testing.Footprint;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import io.github.verbs4j.testing.SiteSweep;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Throws an {@link Error} at each allocation and outward call of the connection manager, on whichever thread. */
@OnRig(Rig.MODEL)
@Tag("soak")
@Tag("one-path")
class CmErrorSweepTest {
    static final class Sweep {
        /** One end may fail in such a way that the other can only time out. */
        private static final CmOptions OPTIONS = CmOptions.defaults().withTimeout(Duration.ofSeconds(2));

        public static void main(String[] arguments) throws Exception {
            Footprint.History footprint = new Footprint.History();
            // Reading a constant allocates nothing, and the library's threads have stack to spare.
            int sites = new SiteSweep(
                            _ -> true, site -> site.contains(" in cm/") && !site.startsWith("call Constants."))
                    .run(() -> {
                        ConnectionManager manager = SiteSweep.repeat(ConnectionManager::open);
                        try {
                            serveOneClient(manager);
                        } finally {
                            SiteSweep.repeat(Executors.callable(manager::close));
                        }
                        SiteSweep.spare(() -> {
                            // A manager that failed to open has no parent to release what it left, so the next one
                            // does.
                            ConnectionManager.open().close();
                            footprint.assertUnchanged();
                        });
                    });
            assertThat(sites).isGreaterThan(200);
        }

        private static void serveOneClient(ConnectionManager manager) throws Exception {
            Listener listener = SiteSweep.repeat(() -> manager.listen(at("192.0.2.1", 0), OPTIONS));
            BlockingQueue<Future<Connection>> accepted = new LinkedBlockingQueue<>();
            listener.requests().listen(request -> accept(request, accepted), Runnable::run);
            InetSocketAddress address = listener.localAddress();
            // There is only one error, so the listener must serve at least one of two clients.
            assertThat(connects(manager, address, accepted) || connects(manager, address, accepted))
                    .isTrue();
        }

        /** The outcome is queued first, so that it is there by the time its client has connected. */
        private static void accept(ConnectionRequest request, BlockingQueue<Future<Connection>> accepted) {
            CompletableFuture<RcQueuePair> pair = new CompletableFuture<>();
            SiteSweep.spare(() -> {
                accepted.add(pair.thenCompose(created -> request.acceptAsync(created, OPTIONS)));
                pair.complete(request.rcQueuePair().create());
            });
        }

        /** Either end may fail, but neither may hang, and a server must hear that its client has gone. */
        private static boolean connects(
                ConnectionManager manager, InetSocketAddress address, BlockingQueue<Future<Connection>> accepted)
                throws Exception {
            Connection client = null;
            try {
                client = manager.connect(address, OPTIONS);
            } catch (ConnectionException | VirtualMachineError failed) {
                System.out.println("client: " + failed);
            }
            Connection server = null;
            for (Future<Connection> next = accepted.poll(client == null ? 0 : PATIENCE.toSeconds(), TimeUnit.SECONDS);
                    next != null;
                    next = accepted.poll()) {
                try {
                    server = result(next);
                } catch (ExecutionException failed) {
                    server = null;
                    System.out.println("server: " + failed.getCause());
                }
            }
            if (client == null || server == null) {
                return false;
            }
            SiteSweep.repeat(Executors.callable(client::close));
            result(SiteSweep.repeat(server::disconnected));
            return true;
        }
    }

    @Test
    void whereverItFailsTheListenerGoesOnNoEventIsLostAndClosingReleasesEverything() throws Exception {
        Child.runWithProbes(Sweep.class);
    }
}
