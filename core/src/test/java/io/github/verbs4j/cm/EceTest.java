package io.github.verbs4j.cm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.address.Ece;
import io.github.verbs4j.testing.Link;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

/** Enhanced connection establishment, by hand and through the manager. */
@OnRig({Rig.MODEL, Rig.VM})
class EceTest extends CmFixture {
    private static final int MELLANOX = 0x15b3;
    private static final Ece ALL = new Ece(MELLANOX, 0x1000_0007);
    private static final Ece SOME = new Ece(MELLANOX, 0x1000_0005);

    /** A queue pair that offers only {@link #SOME}, as that of an older card would. */
    private RcQueuePair modest() {
        RcQueuePair pair = domain.rcQueuePair().create();
        pair.acceptEce(SOME);
        pair.initialize();
        return pair;
    }

    private Ends connect(RcQueuePair client, CmOptions ofClient, RcQueuePair server, CmOptions ofServer)
            throws Exception {
        try (Listener listener = listen("192.0.2.1")) {
            Future<Connection> connecting =
                    manager.resolve(listener.localAddress(), ofClient).connectAsync(client);
            Connection accepted =
                    listener.requests().await(PATIENCE).orElseThrow().accept(server, ofServer);
            Ends ends = new Ends(result(connecting), accepted);
            assertCarries(ends.client(), ends.server());
            return ends;
        }
    }

    @Test
    @OnRig(Rig.MODEL)
    void endsAgreeOnWhatBothHave() {
        RcQueuePair near = domain.rcQueuePair().create();
        RcQueuePair far = modest();
        assertThat(near.ece()).isEqualTo(ALL);
        near.acceptEce(new Ece(MELLANOX, far.ece().options() | 0x100));
        Link.of(near, far, Link.OPTIONS);
        assertThat(near.ece()).isEqualTo(SOME);
        assertThatIllegalStateException()
                .isThrownBy(() -> near.acceptEce(ALL))
                .withMessageContaining("before connecting");
    }

    @Test
    @OnRig(Rig.MODEL)
    void otherMakersOfferLeavesNothingInCommon() {
        RcQueuePair near = domain.rcQueuePair().create();
        near.acceptEce(new Ece(0x14e4, ALL.options()));
        Link.of(near, domain.rcQueuePair().create(), Link.OPTIONS);
        assertThat(near.ece()).isEqualTo(Ece.NONE);
    }

    @Test
    @OnRig(Rig.MODEL)
    void managerCarriesTheClientsOffer() throws Exception {
        Ends ends = connect(modest(), OPTIONS.withEce(), domain.rcQueuePair().create(), OPTIONS.withEce());
        assertThat(ends.server().queuePair().ece()).isEqualTo(SOME);
        assertThat(ends.client().queuePair().ece()).isEqualTo(SOME);
    }

    @Test
    @OnRig(Rig.MODEL)
    void peerThatDoesNotTakePartLeavesNothingInCommon() throws Exception {
        assertThat(connect(modest(), OPTIONS.withEce(), modest(), OPTIONS)
                        .client()
                        .queuePair()
                        .ece())
                .isEqualTo(Ece.NONE);
        assertThat(connect(modest(), OPTIONS, modest(), OPTIONS.withEce())
                        .server()
                        .queuePair()
                        .ece())
                .isEqualTo(Ece.NONE);
    }

    @Test
    @OnRig(Rig.VM)
    void deviceWithoutItStillConnects() throws Exception {
        Ends ends = connect(modest(), OPTIONS.withEce(), modest(), OPTIONS.withEce());
        assertThat(ends.client().queuePair().ece()).isEqualTo(Ece.NONE);
    }

    @Test
    @OnRig(Rig.MODEL)
    void staticRateReplacesTheRoutesAtOneEnd() throws Exception {
        Ends ends = connect(modest(), OPTIONS.withStaticRate(10), modest(), OPTIONS);
        assertThat(ends.client().queuePair().query().path().orElseThrow().rateCode())
                .isEqualTo(3);
        assertThat(ends.server().queuePair().query().path().orElseThrow().rateCode())
                .isNotEqualTo(3);
    }
}
