package io.github.verbs4j.blocks;

import static io.github.verbs4j.blocks.BlockException.Reason.SERVER_LOST;
import static io.github.verbs4j.testing.Hosts.at;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.verbs4j.testing.Hosts;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

@OnRig(Rig.MODEL)
class EvictionTest extends BlockFixture {
    private static final byte[] BYTES = random(1000, 1);

    private Ticket ticket;

    @BeforeEach
    void listen() throws InterruptedException {
        server = closeLater(BlockServer.listen(at(Hosts.ROCE, 0)));
        ticket = server.export(served(BYTES)).ticket();
    }

    private BlockClient connect(BlockClientBuilder builder) throws Exception {
        BlockClient connected = closeLater(builder.connect(server.localAddress()));
        assertThat(bytes(connected.fetch(ticket))).isEqualTo(BYTES);
        return connected;
    }

    private BlockClient connectAs(int name) throws Exception {
        return connect(patient().credential(new byte[] {(byte) name}));
    }

    @Test
    void anEvictedClientsTicketsAreOfNoUseUntilTheEvictionIsLifted() throws Exception {
        BlockClient evicted = connectAs(1);
        BlockClient spared = connectAs(2);
        Eviction eviction = server.evict((_, credential) -> credential[0] == 1);
        assertThat(eviction.connections()).isEqualTo(1);
        assertThat(failure(evicted.fetch(ticket), SERVER_LOST)).hasMessageContaining("does not admit");
        assertThatThrownBy(() -> connectAs(1))
                .isInstanceOf(BlockException.class)
                .hasMessageContaining("not admit");
        assertThat(bytes(spared.fetch(ticket))).isEqualTo(BYTES);
        assertThat(spared.reconnections()).isZero();
        eviction.lift();
        connectAs(1);
    }

    @Test
    void aClientWhoseCredentialHasBeenRenewedGoesOn() throws Exception {
        AtomicInteger token = new AtomicInteger(1);
        client = connect(patient().renewableCredential(() -> new byte[] {token.byteValue()}));
        token.set(2);
        server.evict((_, credential) -> credential[0] == 1);
        assertThat(bytes(client.fetch(ticket))).isEqualTo(BYTES);
        assertThat(client.reconnections()).isEqualTo(1);
    }

    @Test
    void aClientThatWasBeingAdmittedMeanwhileIsRefused() throws Exception {
        CompletableFuture<Void> asked = new CompletableFuture<>();
        CompletableFuture<Boolean> admission = new CompletableFuture<>();
        server = closeLater(BlockServer.builder()
                .admit((_, _) -> asked.complete(null) && admission.join())
                .listen(at(Hosts.ROCE, 0)));
        Future<BlockClient> connecting = inBackground(() -> patient().connect(server.localAddress()));
        result(asked);
        assertThat(server.evict((_, _) -> true).connections()).isZero();
        admission.complete(true);
        failure(connecting, BlockException.Reason.REJECTED);
    }

    @Test
    void aConditionThatThrowsEvicts() throws Exception {
        client = connect(patient());
        assertThat(server.evict((_, credential) -> credential[0] == 1).connections())
                .isEqualTo(1);
        failure(client.fetch(ticket), SERVER_LOST);
    }

    @Test
    void aRenewedCredentialThatIsTooLongIsNamed() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> connect(patient().renewableCredential(() -> new byte[33])))
                .withMessageContaining("length of a credential");
    }
}
