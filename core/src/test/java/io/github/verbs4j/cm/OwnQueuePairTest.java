package io.github.verbs4j.cm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.github.verbs4j.CompletionStatus;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.Worker;
import io.github.verbs4j.testing.Done;
import io.github.verbs4j.testing.Hosts;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

/** Connections over queue pairs that the caller has built. */
@OnRig(Rig.MODEL)
class OwnQueuePairTest extends CmFixture {
    @Test
    void bothEndsOfAConnectionCanBeOnAWorker() throws Exception {
        Listener listener = listen(Hosts.ROCE);
        Route route = manager.resolve(listener.localAddress(), OPTIONS);
        Worker worker = route.context().createWorker();
        RcQueuePair client = route.rcQueuePair().worker(worker).create();
        Future<Connection> connecting = route.connectAsync(client);
        ConnectionRequest request = listener.requests().await(PATIENCE).orElseThrow();
        RcQueuePair server = request.rcQueuePair().worker(worker).create();
        List<Done> received = new ArrayList<>();
        MemoryRegion inbox = blank(16);
        server.receiveInto(inbox, 16, completion -> received.add(Done.of(completion)));
        Connection accepted = request.accept(server);
        Connection connected = result(connecting);

        client.send(1, filled(random(16, 1)), 0, 16);
        eventually("the message arrives", () -> worker.poll() >= 0 && !received.isEmpty());
        assertThat(received).extracting(Done::status).containsExactly(CompletionStatus.SUCCESS);
        assertThat(bytes(inbox)).isEqualTo(random(16, 1));

        worker.close();
        assertThat(List.of(connected, accepted)).noneMatch(Connection::isConnected);
    }

    @Test
    void queuePairDoesNotKeepAnAttemptThatHasFailed() throws Exception {
        RcQueuePair pair = domain.rcQueuePair().create();
        WeakReference<Identifier> id = refusedAttempt(pair);
        eventually("the identifier is collected", () -> {
            System.gc();
            return id.refersTo(null);
        });
        assertThat(pair.isOpen()).isTrue();
    }

    private WeakReference<Identifier> refusedAttempt(RcQueuePair pair) throws InterruptedException {
        Route route = manager.resolve(Hosts.at(Hosts.ROCE, 9), OPTIONS);
        assertThatExceptionOfType(ConnectionException.class).isThrownBy(() -> route.connect(pair));
        return new WeakReference<>(route.id);
    }

    @Test
    void identifierAndQueuePairCanBeClosedFromOppositeEndsAtOnce() throws Exception {
        for (int round = 0; round < 200; round++) {
            RcQueuePair pair = domain.rcQueuePair().create();
            Identifier id = manager.resolve(Hosts.at(Hosts.ROCE, 9), OPTIONS).id;
            id.dependOn(pair);
            CyclicBarrier start = new CyclicBarrier(2);
            Future<Boolean> closedFirst = inBackground(() -> {
                start.await();
                pair.close();
                return !id.lifetime.isOpen();
            });
            Future<Integer> other = inBackground(() -> {
                int arrival = start.await();
                id.lifetime.close();
                return arrival;
            });
            assertThat(result(closedFirst)).isTrue();
            result(other);
        }
    }
}
