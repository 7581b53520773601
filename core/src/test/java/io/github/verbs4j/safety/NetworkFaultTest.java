package io.github.verbs4j.safety;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.Access;
import io.github.verbs4j.CompletionQueue;
import io.github.verbs4j.CompletionStatus;
import io.github.verbs4j.ConnectOptions;
import io.github.verbs4j.Context;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.MemoryWindow;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.SendFlags;
import io.github.verbs4j.Verbs;
import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Done;
import io.github.verbs4j.testing.Link;
import io.github.verbs4j.testing.LossyLink;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Program;
import io.github.verbs4j.testing.Rig;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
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

    /** Posts requests, loses all that they send for a moment, and has them sent again. */
    private void postIntoOutage(Runnable posts) throws Exception {
        sender = source.domain().rcQueuePair().create();
        receiver = target.domain().rcQueuePair().create();
        Link.of(sender, receiver, ConnectOptions.defaults().withAckTimeout(Duration.ofSeconds(1)));
        Program.shell("tc qdisc add dev left root netem loss 100%");
        try {
            posts.run();
        } finally {
            Program.shell("tc qdisc delete dev left root");
        }
    }

    /** By itself, rxe has a fenced request that it sends again wait for reads from that request on. */
    @Test
    void fencedRequestsThatAreLostAreSentAgain() throws Exception {
        MemoryRegion local = source.domain().allocate(16, Access.LOCAL_WRITE);
        MemoryRegion remote = target.domain().allocate(16, Access.REMOTE_READ, Access.REMOTE_WRITE);
        local.buffer(0, 8).putLong(1);
        remote.buffer(8, 8).putLong(2);
        postIntoOutage(() -> {
            sender.write(1, local, 0, 8, remote.remoteBuffer(), 0, SendFlags.FENCE);
            sender.read(2, local, 8, 8, remote.remoteBuffer(), 8, SendFlags.FENCE);
        });
        assertThat(DeviceFixture.take(sender.sendCompletions(), 2))
                .allMatch(done -> done.status() == CompletionStatus.SUCCESS);
        assertThat(DeviceFixture.bytes(local)).isEqualTo(DeviceFixture.bytes(remote));
    }

    /** Nobody polls the sender's queue, and the inline data is overwritten as soon as it has been posted. */
    @Test
    void requestsBehindAFenceFollowTheReadThatItWaitsFor() throws Exception {
        MemoryRegion local = source.domain().allocate(16, Access.LOCAL_WRITE);
        MemoryRegion remote = target.domain().allocate(24, Access.REMOTE_READ, Access.REMOTE_WRITE);
        local.buffer(8, 8).putLong(1);
        remote.buffer(0, 8).putLong(2);
        postIntoOutage(() -> {
            receiver.receive(1, remote, 16, 8);
            sender.read(1, local, 0, 8, remote.remoteBuffer(), 0, SendFlags.UNSIGNALLED);
            sender.write(2, local, 0, 8, remote.remoteBuffer(), 8, SendFlags.FENCE);
            sender.send(3, local, 8, 8, SendFlags.INLINE);
            local.buffer(8, 8).putLong(0);
        });
        DeviceFixture.succeed(receiver.receiveCompletions());
        assertThat(remote.buffer(8, 8).getLong())
                .as("what was read and written back")
                .isEqualTo(2);
        assertThat(remote.buffer(16, 8).getLong()).as("what was sent inline").isEqualTo(1);
        assertThat(DeviceFixture.take(sender.sendCompletions(), 2))
                .extracting(Done::id)
                .containsExactly(2L, 3L);
    }

    @Test
    void windowIsBoundBehindAFence() throws Exception {
        MemoryRegion local = source.domain().allocate(8, Access.LOCAL_WRITE, Access.WINDOW_BIND);
        MemoryRegion remote = target.domain().allocate(8, Access.REMOTE_READ, Access.REMOTE_WRITE);
        MemoryWindow window = source.domain().createMemoryWindow();
        RemoteBuffer[] opened = new RemoteBuffer[1];
        postIntoOutage(() -> {
            sender.read(1, local, 0, 8, remote.remoteBuffer(), 0);
            sender.write(2, local, 0, 0, remote.remoteBuffer(), 0, SendFlags.FENCE);
            opened[0] = sender.bind(3, window, local, 0, 8, Access.REMOTE_WRITE);
        });
        assertThat(DeviceFixture.take(sender.sendCompletions(), 3))
                .allMatch(done -> done.status() == CompletionStatus.SUCCESS);
        remote.buffer(0, 8).putLong(7);
        receiver.write(4, remote, 0, 8, opened[0], 0);
        DeviceFixture.succeed(receiver.sendCompletions());
        assertThat(local.buffer(0, 8).getLong()).isEqualTo(7);
    }

    @Test
    void requestsBehindAFenceAreFlushedIfTheReadFails() throws Exception {
        MemoryRegion local = source.domain().allocate(8, Access.LOCAL_WRITE);
        sender.newBatch(3)
                .read(1, local, 0, 8, target.remoteBuffer(), 0)
                .send(2, local, 0, 8, SendFlags.FENCE)
                .send(3, local, 0, 8)
                .post();
        assertThat(DeviceFixture.take(sender.sendCompletions(), 3))
                .extracting(Done::status)
                .containsExactly(
                        CompletionStatus.REMOTE_ACCESS_ERROR, CompletionStatus.FLUSHED, CompletionStatus.FLUSHED);
    }
}
