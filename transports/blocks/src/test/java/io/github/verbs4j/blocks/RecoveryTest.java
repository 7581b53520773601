package io.github.verbs4j.blocks;

import static io.github.verbs4j.blocks.BlockException.Reason.SERVER_LOST;
import static io.github.verbs4j.testing.Hosts.at;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.testing.Hosts;
import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/** A short fault does not last. {@link SoakTest} has those that need a peer in another process. */
@OnRig(Rig.MODEL)
class RecoveryTest extends BlockFixture {
    private static final byte[] BYTES = random(10_000, 1);

    @Test
    void aFetchArrivesSoonAfterThePortReturns() throws Exception {
        start(Hosts.ROCE, BlockClient.builder().peerTimeout(Duration.ofMinutes(5)));
        Ticket ticket = server.export(served(BYTES)).ticket();
        bytes(client.fetch(ticket));
        Model.setPortActive(false);
        Future<Block> block = client.fetch(ticket);
        Thread.sleep(600);
        Model.setPortActive(true);
        assertThat(bytes(block)).isEqualTo(BYTES);
    }

    @Test
    void aServerWhoseDeviceIsRemovedEndsAloudAndAnotherCanTakeItsPort() throws Exception {
        server = closeLater(BlockServer.builder().domain(domain).listen(at(Hosts.ROCE, 0)));
        MemoryRegion region = served(BYTES);
        server.export(region);
        Model.removeDevice();
        assertThat(failure(server.ended(), SERVER_LOST)).hasMessageContaining("start another");
        assertThatThrownBy(() -> server.export(region)).isInstanceOf(BlockException.class);
        assertThat(bytes(region)).isEqualTo(BYTES);

        InetSocketAddress address = server.localAddress();
        server = closeLater(BlockServer.listen(address));
        client = closeLater(patient().connect(address));
        assertThat(bytes(client.fetch(server.export(served(BYTES)).ticket()))).isEqualTo(BYTES);
    }

    @Test
    void aClientWhoseGivenDomainHasLostItsDeviceEndsAtOnceAndSaysSo() throws Exception {
        start(Hosts.ROCE, patient().domain(domain).peerTimeout(Duration.ofMinutes(5)));
        Model.removeDevice();
        assertThat(failure(client.ended(), SERVER_LOST)).hasMessageContaining("device");
    }

    @Test
    void closingAGivenDomainEndsItsServerAndItsClientQuietly() throws Exception {
        server = closeLater(BlockServer.builder().domain(domain).listen(at(Hosts.ROCE, 0)));
        client = closeLater(patient().domain(domain).connect(server.localAddress()));
        Ticket ticket = server.export(served(BYTES)).ticket();
        bytes(client.fetch(ticket));
        domain.close();
        result(server.ended());
        assertThatThrownBy(() -> result(client.fetch(ticket))).hasCauseInstanceOf(ResourceClosedException.class);
        assertThat(server.exportDomain().isOpen()).isFalse();
    }

    @Test
    void aClientWhoseAdmissionStallsHoldsUpNoOther() throws Exception {
        CountDownLatch decided = new CountDownLatch(1);
        AtomicInteger stalled = new AtomicInteger();
        server = closeLater(BlockServer.builder()
                .admit((_, credential) -> credential.length == 0 || (stalled.incrementAndGet() > 0 && passes(decided)))
                .listen(at(Hosts.ROCE, 0)));
        Future<BlockClient> slow =
                inBackground(() -> patient().credential(new byte[1]).connect(server.localAddress()));
        eventually("the rule has stalled", () -> stalled.get() == 1);
        client = closeLater(patient().connect(server.localAddress()));
        assertThat(bytes(client.fetch(server.export(served(BYTES)).ticket()))).isEqualTo(BYTES);
        decided.countDown();
        result(slow).close();
    }

    private static boolean passes(CountDownLatch latch) {
        try {
            latch.await();
            return true;
        } catch (InterruptedException e) {
            return false;
        }
    }
}
