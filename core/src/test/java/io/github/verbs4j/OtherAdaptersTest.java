package io.github.verbs4j;

import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.github.verbs4j.address.RouteHeader;
import io.github.verbs4j.error.UnsupportedVerbException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.flow.FlowRule;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Frames;
import io.github.verbs4j.testing.Link;
import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.Model.Quirk;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The model, made to behave as the drivers of other adapters do. */
@OnRig(Rig.MODEL)
class OtherAdaptersTest extends DeviceFixture {
    private static final int CHELSIO = 0x1425;
    private static final String DATA_PATH = "verbs4j.dataPath";

    @Test
    void failureThatSetsNoErrnoIsNotBlamedOnAnEarlierOne() {
        CompletionQueueBuilder builder = context.completionQueue(8);
        builder.create();
        Model.setQuirks(Quirk.FAILS_WITHOUT_ERRNO);
        // The first round loads classes, which sets errno too.
        for (int round = 0; round < 2; round++) {
            Model.failCommand(1, Model.EIO);
            assertThatExceptionOfType(VerbsException.class).isThrownBy(context::createProtectionDomain);
            assertThatExceptionOfType(VerbsException.class)
                    .isThrownBy(builder::create)
                    .withMessageContaining("EINVAL");
        }
    }

    /** A context reads its vendor as it opens. Other vendors' adapters have no direct path. */
    private void become(int vendor, Quirk... quirks) {
        context.close();
        Model.setVendor(vendor, 0);
        Model.setQuirks(quirks);
        String preferred = System.setProperty(DATA_PATH, "verbs");
        try {
            context = Verbs.open(Rig.deviceName());
        } finally {
            System.setProperty(DATA_PATH, requireNonNullElse(preferred, "verbs"));
        }
        domain = context.createProtectionDomain();
    }

    private void assertCarriesInline(Link<RcQueuePair> link, int length) throws Exception {
        MemoryRegion target = blank(length);
        link.near().write(1, filled(random(length, 1)), 0, length, target.remoteBuffer(), 0, SendFlags.INLINE);
        succeed(link.near().sendCompletions());
        assertThat(bytes(target)).isEqualTo(random(length, 1));
    }

    private void assertRefusesInline(Link<RcQueuePair> link, int length) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> link.near().send(1, blank(length), 0, length, SendFlags.INLINE))
                .withMessageContaining("inline");
    }

    @Test
    void adapterWithoutSrdSaysWhichHasIt() {
        assertThat(context.attributes().supportsSrd()).isFalse();
        assertThatExceptionOfType(UnsupportedVerbException.class)
                .isThrownBy(() -> domain.srdQueuePair().create())
                .withMessageContaining("EFA");
    }

    @Test
    void inlineLimitIsTheOneThatWasGranted() throws Exception {
        Model.clampSends(1, 32);
        Link<RcQueuePair> link = link();
        assertThat(link.near().maxInline()).isEqualTo(32);
        assertCarriesInline(link, 32);
        assertRefusesInline(link, 33);
    }

    @Test
    void limitThatWasAskedForAndNotGrantedIsRefused() {
        Model.clampSends(2, 32);
        assertThatExceptionOfType(VerbsException.class)
                .isThrownBy(domain.rcQueuePair().maxInline(33)::create)
                .withMessageContaining("only 32 of the 33 inline bytes");
        assertThatExceptionOfType(VerbsException.class)
                .isThrownBy(domain.rcQueuePair().maxScatter(3)::create)
                .withMessageContaining("only 2 of the 3 scatter entries");
        assertThat(context.liveResources()).containsExactly(domain);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 0x1414})
    void manaTakesNoInlineDataWhateverItSays(int vendor) {
        become(vendor, Quirk.NO_INLINE_DATA);
        Link<RcQueuePair> link = link();
        assertThat(link.near().maxInline()).isZero();
        assertRefusesInline(link, 1);
        assertThatExceptionOfType(VerbsException.class)
                .isThrownBy(domain.rcQueuePair().maxInline(8)::create)
                .withMessageContaining("only 0 of the 8 inline bytes");
    }

    @Test
    void iwarpReadNeedsATargetThatPeersMayWriteAndSaysSo() throws Exception {
        become(CHELSIO, Quirk.READS_NEED_REMOTE_WRITE);
        RcQueuePair near = Link.of(domain.rcQueuePair().maxScatter(2)).near();
        MemoryRegion source = filled(random(8, 1));
        MemoryRegion ordinary = domain.allocate(8, Access.LOCAL_WRITE);
        MemoryRegion target = domain.allocate(8, Access.REMOTE_WRITE);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> near.read(1, ordinary, 0, 8, source.remoteBuffer(), 0))
                .withMessageContaining("REMOTE_WRITE");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> near.newBatch(1)
                        .read(1, target, 0, 4, source.remoteBuffer(), 0)
                        .and(ordinary, 0, 4))
                .withMessageContaining("REMOTE_WRITE");
        near.receive(2, ordinary, 0, 8);
        near.read(3, target, 0, 8, source.remoteBuffer(), 0);
        succeed(near.sendCompletions());
        assertThat(bytes(target)).isEqualTo(bytes(source));
    }

    @Test
    void pairThatCannotBeQueriedIsResetAndConnectedAgain() throws Exception {
        Model.setQuirks(Quirk.NO_QUERY_QP);
        Link<RcQueuePair> link = link();
        assertThat(link.near().state()).isEqualTo(QueuePairState.RTS);
        link.near().reset();
        link.far().reset();
        assertThatIllegalStateException()
                .isThrownBy(() -> link.near().send(1, blank(8), 0, 8))
                .withMessageContaining("Connect it first");
        assertCarriesInline(Link.of(link.near(), link.far(), Link.OPTIONS), 8);
        assertThatExceptionOfType(UnsupportedVerbException.class).isThrownBy(link.near()::query);
    }

    @Test
    void pairThatCannotBeQueriedIsKnownToHaveFailedByItsEvent() throws Exception {
        Model.setQuirks(Quirk.NO_QUERY_QP);
        UdQueuePair pair = domain.udQueuePair().create();
        Model.failQueue(pair.number());
        eventually("the pair is in ERROR", () -> pair.state() == QueuePairState.ERROR);
        pair.activate();
        assertThat(pair.state()).isEqualTo(QueuePairState.RTS);
        assertCarriesDatagram(pair);
    }

    @ParameterizedTest
    @ValueSource(strings = {"receive", "send", "reset"})
    void rawPairRecoversWhenOnlyOneDirectionHasFailed(String how) throws Exception {
        Model.setQuirks(Quirk.TWO_RAW_STATES);
        RawPacketQueuePair pair = domain.rawPacketQueuePair().create();
        pair.createFlow(FlowRule.all());
        byte[] frame = Frames.ethernet(Frames.UNTAGGED, 0x88b5, random(50, 1));
        if (how.equals("send")) {
            pair.send(1, blank(1 << 16), 0, 1 << 16);
            assertThat(take(pair.sendCompletions(), 1).getFirst().status()).isNotEqualTo(CompletionStatus.SUCCESS);
        } else {
            pair.receive(1, blank(8), 0, 8);
            Model.inject(frame);
            assertThat(take(pair.receiveCompletions(), 1).getFirst().status()).isNotEqualTo(CompletionStatus.SUCCESS);
        }
        if (how.equals("reset")) {
            pair.reset();
        }
        pair.activate();
        MemoryRegion target = blank(frame.length);
        pair.receive(2, target, 0, frame.length);
        pair.send(3, filled(frame), 0, frame.length);
        succeed(pair.sendCompletions());
        succeed(pair.receiveCompletions());
        assertThat(bytes(target)).isEqualTo(frame);
    }

    @Test
    void adapterThatCannotUseAPairTwiceSaysToMakeAnother() {
        Model.setQuirks(Quirk.NO_REUSE_AFTER_RESET);
        Link<RcQueuePair> link = link();
        link.near().reset();
        assertThatExceptionOfType(TransitionException.class)
                .isThrownBy(() -> link.near().connect(link.far().localAddress()))
                .withMessageContaining("Make a new one");
    }

    private void assertCarriesDatagram(UdQueuePair pair) throws Exception {
        MemoryRegion target = blank(RouteHeader.BYTES + 8);
        pair.receive(1, target, 0, RouteHeader.BYTES + 8);
        pair.send(2, filled(random(8, 1)), 0, 8, pair.createDestination(pair.localAddress()));
        succeed(pair.receiveCompletions());
        assertThat(bytes(target, RouteHeader.BYTES, 8)).isEqualTo(random(8, 1));
    }
}
