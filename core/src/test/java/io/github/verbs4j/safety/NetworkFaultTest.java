package io.github.verbs4j.safety;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.Access;
import io.github.verbs4j.CompletionQueue;
import io.github.verbs4j.CompletionStatus;
import io.github.verbs4j.ConnectOptions;
import io.github.verbs4j.Context;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.Verbs;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Done;
import io.github.verbs4j.testing.Link;
import io.github.verbs4j.testing.LossyLink;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Program;
import io.github.verbs4j.testing.Rig;
import java.util.List;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** RC between two soft-RoCE devices on the ends of a veth pair, which netem spoils. */
@OnRig(Rig.VM)
class NetworkFaultTest {
    private static final int MESSAGES = 60;
    private static final int SIZE = 5000;

    private Context left;
    private Context right;
    private RcQueuePair sender;
    private RcQueuePair receiver;
    private MemoryRegion source;
    private MemoryRegion target;

    @BeforeAll
    static void addDevices() throws Exception {
        LossyLink.add();
    }

    @AfterAll
    static void removeDevices() throws Exception {
        LossyLink.remove();
    }

    @BeforeEach
    void open() throws Exception {
        left = Verbs.open("rxe_left");
        right = Verbs.open("rxe_right");
        source = left.createProtectionDomain().allocate(MESSAGES * SIZE);
        target = right.createProtectionDomain().allocate(MESSAGES * SIZE, Access.LOCAL_WRITE);
        source.buffer(0, MESSAGES * SIZE).put(DeviceFixture.random(MESSAGES * SIZE, 1));
        connect();
    }

    @AfterEach
    void close() {
        left.close();
        right.close();
    }

    private void connect() throws Exception {
        DeviceFixture.eventually(
                "both ports have their address",
                () -> Stream.of(left, right)
                        .allMatch(end -> end.port(1).isActive()
                                && end.port(1)
                                        .defaultGid()
                                        .filter(entry -> entry.gid().isIpv4())
                                        .isPresent()));
        sender = source.domain().rcQueuePair().create();
        receiver = target.domain().rcQueuePair().create();
        Link.of(sender, receiver, ConnectOptions.defaults());
    }

    private void post() {
        target.segment().fill((byte) 0);
        for (int id = 0; id < MESSAGES; id++) {
            receiver.receive(id, target, id * SIZE, SIZE);
            sender.send(id, source, id * SIZE, SIZE);
        }
    }

    private void assertDelivers() throws Exception {
        post();
        for (CompletionQueue queue : List.of(sender.sendCompletions(), receiver.receiveCompletions())) {
            assertThat(DeviceFixture.take(queue, MESSAGES))
                    .allMatch(done -> done.status() == CompletionStatus.SUCCESS)
                    .extracting(Done::id)
                    .isSorted()
                    .doesNotHaveDuplicates();
            DeviceFixture.assertQuiet(queue);
        }
        assertThat(DeviceFixture.bytes(target)).isEqualTo(DeviceFixture.bytes(source));
    }

    @ParameterizedTest
    @ValueSource(strings = {"loss 5%", "delay 2ms 1ms reorder 10%"})
    void everyByteArrivesOnceAndInOrder(String impairment) throws Exception {
        long before = right.port(1).counters().get("out_of_seq_request");
        Program.shell("tc qdisc add dev left root netem " + impairment);
        try {
            assertDelivers();
            assertThat(right.port(1).counters().get("out_of_seq_request"))
                    .as("the impairment took effect")
                    .isGreaterThan(before);
        } finally {
            Program.shell("tc qdisc delete dev left root");
        }
    }

    @ParameterizedTest
    @CsvSource({
        "tc qdisc add dev left root netem loss 100%,tc qdisc delete dev left root",
        "ip link set right down,ip link set right up"
    })
    void outageEndsEveryRequestOnceAndANewConnectionWorks(String outage, String repair) throws Exception {
        Future<List<Done>> waiter = DeviceFixture.blocked(() -> DeviceFixture.take(sender.sendCompletions(), MESSAGES));
        Program.shell(outage);
        try {
            post();
            assertThat(DeviceFixture.result(waiter))
                    .noneMatch(done -> done.status() == CompletionStatus.SUCCESS)
                    .extracting(Done::id)
                    .isSorted()
                    .doesNotHaveDuplicates();
            DeviceFixture.assertQuiet(sender.sendCompletions());
            receiver.close();
            assertThat(DeviceFixture.take(receiver.receiveCompletions(), MESSAGES))
                    .extracting(Done::status)
                    .containsOnly(CompletionStatus.FLUSHED);
        } finally {
            Program.shell(repair);
        }
        connect();
        assertDelivers();
    }
}
