package io.github.verbs4j;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.address.AddressVector;
import io.github.verbs4j.address.Mtu;
import io.github.verbs4j.address.QueuePairAddress;
import io.github.verbs4j.internal.structs.Mtus;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Ports with several LIDs, a required global route header, or Omni-Path's MTUs. */
@OnRig(Rig.MODEL)
class InfinibandTest extends DeviceFixture {
    private static final int LID = 16;
    private static final int RATE_10_GBPS = 3;

    @BeforeEach
    void useInfiniband() {
        context.close();
        context = Verbs.open("mlx5_1");
        domain = context.createProtectionDomain();
    }

    @Test
    void datagramLeavesFromTheLidThatItsPathNames() throws Exception {
        Model.setInfinibandPort(LID, 2, false);
        UdQueuePair pair = domain.udQueuePair().create();
        MemoryRegion memory = blank(256);
        AddressVector path = AddressVector.local(1, LID).withSourcePathBits(3).withRateCode(RATE_10_GBPS);
        pair.receive(1, memory, 0, 128);
        pair.send(1, memory, 128, 8, domain.createDestination(path, pair.number(), QueuePairAddress.DEFAULT_QUEUE_KEY));
        pair.receiveCompletions().awaitOne(done -> assertThat(done.sourceLid()).isEqualTo(LID + 3), PATIENCE);
    }

    @Test
    void pathThatIsReadBackKeepsItsBitsAndRate() {
        Model.setInfinibandPort(LID, 2, false);
        AddressVector path = AddressVector.local(1, LID).withSourcePathBits(3).withRateCode(RATE_10_GBPS);
        assertThat(receiving(path, Mtus.code(Mtu.MTU_1024)).query().path()).contains(path);
    }

    private UcQueuePair receiving(AddressVector path, int mtuCode) {
        UcQueuePair pair = domain.ucQueuePair().create();
        pair.initialize();
        pair.modify(QueuePairAttributes.of(QueuePairState.RTR)
                .withPath(path)
                .with(QueuePairAttribute.PATH_MTU, mtuCode)
                .with(QueuePairAttribute.DESTINATION_QUEUE_PAIR, pair.number())
                .with(QueuePairAttribute.RECEIVE_SEQUENCE_NUMBER, 0));
        return pair;
    }

    @ParameterizedTest
    @ValueSource(ints = {6, 7})
    void omniPathMtuIsPassedOnAndReadsAsTheLargestKnown(int code) {
        Model.setActiveMtu(1, code);
        assertThat(context.port(1).activeMtu()).isEqualTo(Mtu.MTU_4096);
        QueuePairAttributes taken = receiving(AddressVector.local(1, 7), code).query();
        assertThat(taken.get(QueuePairAttribute.PATH_MTU)).hasValue(code);
    }

    @Test
    void replyLeavesFromTheLidThatWasAsked() throws Exception {
        Model.setInfinibandPort(LID, 2, false);
        UdQueuePair pair = domain.udQueuePair().create();
        MemoryRegion memory = blank(256);
        pair.receive(1, memory, 0, 128);
        QueuePairAddress third =
                QueuePairAddress.builder(pair.number()).lid(LID + 2).build();
        pair.send(1, memory, 128, 8, pair.createDestination(third));
        pair.receiveCompletions()
                .awaitOne(
                        done -> assertThat(pair.createReplyDestination(done, memory, 0)
                                        .handle()
                                        .path()
                                        .sourcePathBits())
                                .isEqualTo(2),
                        PATIENCE);
    }

    @Test
    void peerThatRequiresAGlobalRouteGetsOneFromAPortThatDoesNot() {
        Model.setInfinibandPort(LID, 0, true);
        byte[] told = domain.rcQueuePair().create().localAddress().toBytes();
        Model.setInfinibandPort(LID, 0, false);
        QueuePairAddress peer = QueuePairAddress.fromBytes(told);
        RcQueuePair connected = domain.rcQueuePair().create();
        connected.connect(peer);
        assertThat(List.of(
                        connected.query().path().orElseThrow(),
                        domain.udQueuePair()
                                .create()
                                .createDestination(peer)
                                .handle()
                                .path()))
                .allMatch(path -> path.gid().equals(peer.gid()) && path.lid() == LID);
    }

    @Test
    void resetPairTellsTheLidThatThePortHasNow() {
        RcQueuePair pair = domain.rcQueuePair().create();
        Model.setInfinibandPort(LID, 0, false);
        pair.reset();
        assertThat(pair.localAddress().lid()).isEqualTo(LID);
    }
}
