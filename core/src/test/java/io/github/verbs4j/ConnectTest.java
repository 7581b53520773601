package io.github.verbs4j;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.github.verbs4j.address.AddressVector;
import io.github.verbs4j.address.Mtu;
import io.github.verbs4j.address.QueuePairAddress;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Link;
import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ConnectTest extends DeviceFixture {
    @Test
    void endsAgreeOnTheSmallerMtuAndReadDepthAndKeepTheirOptions() {
        ConnectOptions options = ConnectOptions.defaults()
                .withTrafficClass(104)
                .withServiceLevel(3)
                .withAckTimeout(Duration.ofSeconds(1))
                .withRetries(3)
                .withRnrRetries(2)
                .withRnrDelay(Duration.ofMillis(1));
        Link<RcQueuePair> link = Link.of(
                domain.rcQueuePair().create(),
                domain.rcQueuePair().maxMtu(Mtu.MTU_512).readDepth(2).create(),
                options);
        QueuePairAttributes near = link.near().query();
        assertThat(near.state()).isEqualTo(QueuePairState.RTS);
        assertThat(near.pathMtu())
                .contains(Mtu.MTU_512)
                .isEqualTo(link.far().query().pathMtu());
        assertThat(Stream.of(
                                QueuePairAttribute.INITIATOR_READ_DEPTH,
                                QueuePairAttribute.ACK_TIMEOUT,
                                QueuePairAttribute.RETRY_COUNT,
                                QueuePairAttribute.RNR_RETRY_COUNT,
                                QueuePairAttribute.RNR_TIMER,
                                QueuePairAttribute.DESTINATION_QUEUE_PAIR)
                        .map(attribute -> near.get(attribute).orElseThrow()))
                .containsExactly(2, 18, 3, 2, 14, link.far().number());
        assertThat(near.path().orElseThrow())
                .extracting(AddressVector::trafficClass)
                .isEqualTo(104);
        if (Rig.current() != Rig.VM) {
            // rxe has no service levels, and does not keep the one that it is given.
            assertThat(near.path().orElseThrow().serviceLevel()).isEqualTo(3);
        }
    }

    @Test
    void onlyAskingByNameGivesNoAckTimeout() {
        assertThat(ackTimeoutCode(ConnectOptions.defaults().withoutAckTimeout()))
                .isZero();
        assertThat(ackTimeoutCode(ConnectOptions.defaults().withAckTimeout(Duration.ZERO)))
                .isOne();
    }

    private int ackTimeoutCode(ConnectOptions options) {
        Link<RcQueuePair> link =
                Link.of(domain.rcQueuePair().create(), domain.rcQueuePair().create(), options);
        return link.near().query().get(QueuePairAttribute.ACK_TIMEOUT).orElseThrow();
    }

    @Test
    void refusedStepNamesTheAttribute() {
        RcQueuePair pair = domain.rcQueuePair().create();
        QueuePairAttributes init = QueuePairAttributes.of(QueuePairState.INIT)
                .with(QueuePairAttribute.PORT, 1)
                .withRemoteAccess();
        QueuePairAttributes whole = init.with(QueuePairAttribute.PARTITION_KEY_INDEX, 0);
        Map<QueuePairAttributes, String> faults = Map.of(
                init,
                "it is missing [PARTITION_KEY_INDEX]",
                whole.with(QueuePairAttribute.QUEUE_KEY, 1),
                "it does not take [QUEUE_KEY]",
                whole.with(QueuePairAttribute.PORT, 9),
                "PORT is 9, over the device's limit",
                QueuePairAttributes.of(QueuePairState.RTS),
                "no such transition");
        faults.forEach((step, fault) -> assertThatExceptionOfType(TransitionException.class)
                .isThrownBy(() -> pair.modify(step))
                .withMessageContainingAll(fault, "still in RESET"));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> whole.with(QueuePairAttribute.RETRY_COUNT, 8))
                .withMessage("RETRY_COUNT must be from 0 to 7, not 8");

        pair.modify(whole);
        assertThat(pair.state()).isEqualTo(QueuePairState.INIT);
    }

    @ParameterizedTest
    @OnRig(Rig.MODEL)
    @CsvSource({"1,RESET,INIT", "2,INIT,RTR", "3,RTR,RTS"})
    void failedStepStopsTheChainAndSaysHowFarItGot(int step, QueuePairState reached, QueuePairState refused) {
        RcQueuePair pair = domain.rcQueuePair().create();
        Model.failCommand(step, Model.ENOMEM);
        TransitionException failure =
                catchThrowableOfType(TransitionException.class, () -> pair.connect(pair.localAddress()));

        assertThat(failure)
                .extracting(TransitionException::reached, TransitionException::refused, TransitionException::errno)
                .containsExactly(reached, refused, Model.ENOMEM);
        assertThat(pair.state()).isEqualTo(reached);
        pair.reset();
        pair.connect(pair.localAddress());
    }

    @Test
    void asynchronousConnectCompletesOnTheChosenExecutor() throws Exception {
        AtomicInteger runs = new AtomicInteger();
        context.completeFuturesOn(task -> {
            runs.incrementAndGet();
            task.run();
        });
        RcQueuePair pair = domain.rcQueuePair().create();
        result(pair.connectAsync(pair.localAddress(), Link.OPTIONS));
        assertThat(pair.state()).isEqualTo(QueuePairState.RTS);
        assertThatThrownBy(() -> result(pair.connectAsync(pair.localAddress(), Link.OPTIONS)))
                .hasCauseInstanceOf(TransitionException.class);
        assertThat(runs).hasValue(2);
    }

    @Test
    void bulkConnectReportsOnEachAndGoesOnAfterAFailure() throws Exception {
        List<RcQueuePair> pairs = Stream.generate(
                        domain.rcQueuePair().sendDepth(2).receiveDepth(2)::create)
                .limit(40)
                .toList();
        Map<RcQueuePair, QueuePairAddress> peers = new LinkedHashMap<>();
        for (int i = 0; i < 40; i++) {
            peers.put(pairs.get(i), pairs.get(i ^ 1).localAddress());
        }
        pairs.getFirst().close();

        assertThat(ConnectedQueuePair.connectAll(peers, Link.OPTIONS)).containsOnlyKeys(pairs.getFirst());
        MemoryRegion counter = blank(16);
        for (RcQueuePair pair : pairs.subList(2, 40)) {
            pair.fetchAndAdd(1, counter, 8, counter.remoteBuffer(), 0, 1, SendFlags.NONE);
            succeed(pair.sendCompletions());
        }
        assertThat(counter.segment().get(JAVA_LONG, 0)).isEqualTo(38);
    }

    @Test
    @OnRig(Rig.MODEL)
    void defaultsWorkWhereCompletionQueuesCannotBeSharedAndARefusalIsExplained() {
        Model.setCompletionQueuesShareable(false);
        assertThat(link().near().state()).isEqualTo(QueuePairState.RTS);
        QueuePairBuilder<RcQueuePair> sharing =
                domain.rcQueuePair().completions(context.completionQueue(512).create());
        assertThatExceptionOfType(VerbsException.class)
                .isThrownBy(() -> Link.of(sharing))
                .withMessageContaining("MANA");
    }
}
