package io.github.verbs4j;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.tuple;

import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Done;
import io.github.verbs4j.testing.Link;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@OnRig(Rig.MODEL)
class XrcTest extends DeviceFixture {
    private XrcReceiveQueuePair receiver;

    private XrcSendQueuePair connectTo(XrcDomain xrc) {
        XrcSendQueuePair sender = domain.xrcSendQueuePair().create();
        receiver = domain.xrcReceiveQueuePair(xrc).create();
        sender.connect(receiver.localAddress(), Link.OPTIONS);
        receiver.connect(sender.localAddress(), Link.OPTIONS);
        return sender;
    }

    private static SharedReceiveQueue queueIn(ProtectionDomain owner, XrcDomain xrc) {
        return owner.sharedReceiveQueue().xrc(xrc).create();
    }

    @Test
    void oneConnectionDeliversToTheQueueThatEachBatchNames() throws Exception {
        XrcDomain xrc = context.createXrcDomain();
        XrcSendQueuePair sender = connectTo(xrc);
        List<SharedReceiveQueue> queues = List.of(queueIn(domain, xrc), queueIn(domain, xrc));
        List<RcBatch> batches = queues.stream()
                .map(queue -> sender.newBatch(2, queue.xrcNumber()))
                .toList();
        for (int round = 0; round < 4; round++) {
            SharedReceiveQueue queue = queues.get(round % 2);
            byte[] message = random(3000, round);
            MemoryRegion source = filled(message);
            MemoryRegion inbox = blank(3000);
            queue.receive(10, inbox, 0, 1000);
            queue.receive(11, inbox, 1000, 2000);
            batches.get(round % 2)
                    .send(1, source, 0, 1000, SendFlags.UNSIGNALLED)
                    .sendWithImmediate(2, source, 1000, 2000, 77, SendFlags.NONE)
                    .post();
            assertThat(succeed(sender.sendCompletions()).id()).isEqualTo(2);
            assertThat(take(queue.receiveCompletions(), 2))
                    .extracting(Done::id, Done::byteCount, Done::immediate, Done::queue)
                    .containsExactly(tuple(10L, 1000, null, queue), tuple(11L, 2000, 77, queue));
            assertThat(bytes(inbox)).isEqualTo(message);
        }
    }

    @Test
    void oneSidedRequestsReachAnotherContextThatOpenedTheSameFile(@TempDir Path folder) throws Exception {
        Path file = folder.resolve("xrc domain");
        XrcSendQueuePair sender = connectTo(context.openXrcDomain(file));
        try (Context other = context.device().open()) {
            ProtectionDomain theirs = other.createProtectionDomain();
            MemoryRegion remote = theirs.allocate(128, Access.REMOTE_WRITE, Access.REMOTE_READ, Access.REMOTE_ATOMIC);
            byte[] message = random(100, 1);
            MemoryRegion back = blank(108);
            sender.newBatch(3, queueIn(theirs, other.openXrcDomain(file)).xrcNumber())
                    .write(1, filled(message), 0, 100, remote.remoteBuffer(), 0)
                    .read(2, back, 0, 100, remote.remoteBuffer(), 0)
                    .fetchAndAdd(3, back, 100, remote.remoteBuffer(), 120, 5, SendFlags.NONE)
                    .post();
            assertThat(take(sender.sendCompletions(), 3))
                    .extracting(Done::status)
                    .containsOnly(CompletionStatus.SUCCESS);
            assertThat(bytes(back, 0, 100)).isEqualTo(message);
            assertThat(remote.segment().get(JAVA_LONG, 120)).isEqualTo(5);
        }
    }

    @Test
    void aQueueOfAnotherDomainIsOutOfReach() throws Exception {
        XrcSendQueuePair sender = connectTo(context.createXrcDomain());
        SharedReceiveQueue foreign = queueIn(domain, context.createXrcDomain());
        foreign.receive(1, blank(8), 0, 8);
        sender.newBatch(1, foreign.xrcNumber()).send(1, blank(8), 0, 8).post();
        assertThat(take(sender.sendCompletions(), 1).getFirst().status())
                .isEqualTo(CompletionStatus.REMOTE_INVALID_REQUEST);
        assertQuiet(foreign.receiveCompletions());
    }

    @Test
    void closingTheDomainClosesItsQueuesAndFlushesTheirReceives() throws Exception {
        XrcDomain xrc = context.createXrcDomain();
        XrcSendQueuePair sender = connectTo(xrc);
        CompletionQueue completions =
                context.completionQueue(128).dataPath(DataPath.VERBS).create();
        SharedReceiveQueue queue =
                domain.sharedReceiveQueue().xrc(xrc).completions(completions).create();
        queue.receive(9, blank(8), 0, 8);
        xrc.close();
        assertThat(List.of(queue.isOpen(), receiver.isOpen(), sender.isOpen())).containsExactly(false, false, true);
        assertThat(take(completions, 1))
                .extracting(Done::id, Done::status)
                .containsExactly(tuple(9L, CompletionStatus.FLUSHED));
    }

    @Test
    void bothEndsConnectAgainAfterAReset() throws Exception {
        XrcDomain xrc = context.createXrcDomain();
        XrcSendQueuePair sender = connectTo(xrc);
        sender.reset();
        receiver.reset();
        RcBatch batch = sender.newBatch(1, queueIn(domain, xrc).xrcNumber())
                .write(1, blank(8), 0, 8, blank(8).remoteBuffer(), 0);
        assertThatIllegalStateException().isThrownBy(batch::post).withMessageContaining("Connect it first");
        sender.connect(receiver.localAddress());
        receiver.connect(sender.localAddress());
        batch.post();
        assertThat(succeed(sender.sendCompletions()).operation()).isEqualTo(Operation.WRITE);
    }

    @Test
    void misuseIsRefusedWithItsCause(@TempDir Path folder) {
        XrcDomain xrc = context.createXrcDomain();
        XrcSendQueuePair sender = connectTo(xrc);
        assertThatIllegalStateException()
                .isThrownBy(() -> receiver.receive(1, blank(8), 0, 8))
                .withMessageContaining("has no receive queue");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> sender.newBatch(1, -1))
                .withMessageContaining("number of a shared receive queue");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> domain.rcQueuePair().sharedReceives(queueIn(domain, xrc)))
                .withMessageContaining("The sender names one");
        assertThatIllegalStateException()
                .isThrownBy(domain.sharedReceiveQueue().create()::xrcNumber)
                .withMessageContaining("no XRC domain");
        assertThatIllegalArgumentException()
                .isThrownBy(domain.workQueue().xrc(xrc)::create)
                .withMessageContaining("does not apply");
        assertThatExceptionOfType(VerbsException.class)
                .isThrownBy(() -> context.openXrcDomain(folder.resolve("absent/file")))
                .withMessageContaining("ENOENT");
        if (DataPath.DIRECT.whyUnavailable(context).isEmpty()) {
            CompletionQueue direct =
                    context.completionQueue(128).dataPath(DataPath.DIRECT).create();
            assertThatIllegalArgumentException()
                    .isThrownBy(domain.xrcSendQueuePair().completions(direct)::create)
                    .withMessageContaining("XRC is not on the direct path");
        }
    }
}
