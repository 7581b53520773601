package io.github.verbs4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.github.verbs4j.address.QueuePairAddress;
import io.github.verbs4j.address.RouteHeader;
import io.github.verbs4j.address.Transport;
import io.github.verbs4j.cm.ConnectionManager;
import io.github.verbs4j.error.UnsupportedVerbException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Done;
import io.github.verbs4j.testing.Fabric;
import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.Model.Quirk;
import io.github.verbs4j.testing.OnFabric;
import io.github.verbs4j.testing.Rig;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

/** What EFA has besides SRD, and what it lacks. */
@OnFabric(Fabric.EFA)
class EfaTest extends DeviceFixture {
    private UdQueuePair datagrams() {
        return domain.udQueuePair().create();
    }

    /** libefa asks for the device's abilities as it opens it. */
    private void loseCompletionEvents() {
        context.close();
        Model.setQuirks(Quirk.NO_CQ_CHANNEL);
        context = Verbs.open(Rig.deviceName());
        domain = context.createProtectionDomain();
    }

    @Test
    void itSaysWhatItIs() {
        assertThat(context.attributes().supportsSrd()).isTrue();
        assertThat(context.attributes().supportsSrdReads()).isTrue();
        assertThat(context.device().hasConnectionManager()).isFalse();
        assertThat(context.defaultPort().linkLayer()).isEqualTo(LinkLayer.UNKNOWN);
        QueuePairAddress address = domain.srdQueuePair().create().localAddress();
        assertThat(QueuePairAddress.fromBytes(address.toBytes()).transport()).isEqualTo(Transport.EFA);
    }

    @Test
    void whatNeedsConnectionsIsRefused() {
        assertThatExceptionOfType(UnsupportedVerbException.class).isThrownBy(domain.rcQueuePair()::create);
        assertThatExceptionOfType(UnsupportedVerbException.class)
                .isThrownBy(ConnectionManager::open)
                .withMessageContainingAll("efa_0", "no connection manager");
    }

    @Test
    void itIsQueriedForWhatItCanTell() {
        QueuePairAttributes told = domain.udQueuePair().queueKey(77).create().query();
        assertThat(told.get(QueuePairAttribute.QUEUE_KEY)).hasValue(77);
        assertThat(told.attributes()).doesNotContain(QueuePairAttribute.PATH_MTU);
    }

    @Test
    void datagramWithNeitherRouteHeaderNorLidCannotBeAnswered() throws Exception {
        UdQueuePair pair = datagrams();
        MemoryRegion memory = blank(256);
        pair.receive(1, memory, 0, 128);
        pair.send(2, memory, 128, 8, pair.createDestination(pair.localAddress()));
        int taken = pair.receiveCompletions()
                .await(
                        done -> assertThatExceptionOfType(UnsupportedVerbException.class)
                                .isThrownBy(() -> pair.createReplyDestination(done, memory, 0))
                                .withMessageContaining("localAddress"),
                        1,
                        PATIENCE);
        assertThat(taken).isOne();
    }

    @Test
    void datagramsCompleteInOrderAndUnsignalledOnesNotAtAll() throws Exception {
        UdQueuePair pair = datagrams();
        Destination self = pair.createDestination(pair.localAddress());
        MemoryRegion memory = blank(256);
        Model.setPaused(true);
        for (int id = 0; id < 32; id++) {
            pair.send(id, memory, 0, 8, self, id % 2 == 0 ? SendFlags.UNSIGNALLED : SendFlags.NONE);
        }
        Model.setPaused(false);
        assertThat(take(pair.sendCompletions(), 16))
                .extracting(Done::id)
                .isSorted()
                .allMatch(id -> id % 2 == 1);
        assertQuiet(pair.sendCompletions());
    }

    @Test
    void waiterOnAnAdapterWithoutCompletionEventsIsWoken() throws Exception {
        loseCompletionEvents();
        UdQueuePair pair = datagrams();
        MemoryRegion memory = blank(256);
        pair.receive(1, memory, 0, 128);
        Future<Done> waiter = blocked(() -> succeed(pair.receiveCompletions()));
        pair.send(2, memory, 128, 8, pair.createDestination(pair.localAddress()));
        assertThat(waiter.get(PATIENCE.toSeconds() / 2, TimeUnit.SECONDS).id()).isEqualTo(1);
    }

    @Test
    void preparedReceivesStayPostedAndAWorkerWakesWithoutEvents() throws Exception {
        loseCompletionEvents();
        Worker worker = context.createWorker();
        UdQueuePair pair = domain.udQueuePair().receiveDepth(4).worker(worker).create();
        Destination self = pair.createDestination(pair.localAddress());
        int size = RouteHeader.BYTES + 8;
        MemoryRegion inbox = blank(3 * size);
        Queue<Done> done = new ArrayDeque<>();
        PreparedReceives buffers = pair.receiveInto(inbox, size, completion -> done.add(Done.of(completion)));
        for (int message = 0; message < 10; message++) {
            Future<Boolean> waiter = blocked(() -> worker.awaitUntil(
                    () -> worker.poll() >= 0 && !done.isEmpty(), PATIENCE.toSeconds(), TimeUnit.SECONDS));
            pair.send(1, filled(random(8, message)), 0, 8, self, SendFlags.UNSIGNALLED);
            assertThat(result(waiter)).isTrue();
            assertThat(bytes(inbox, buffers.offsetOf(done.remove().id()) + RouteHeader.BYTES, 8))
                    .isEqualTo(random(8, message));
        }
    }

    @Test
    void resetPairIsNotUsedAgain() {
        UdQueuePair pair = datagrams();
        pair.receive(1, blank(64), 0, 64);
        pair.reset();
        assertThat(context.attributes().supportsReuseAfterReset()).isFalse();
        assertThatExceptionOfType(VerbsException.class)
                .isThrownBy(pair::activate)
                .withMessageContaining("new one");
    }
}
