package io.github.verbs4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.github.verbs4j.address.QueuePairAddress;
import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Link;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A queue with an optional field is read by other calls than a plain one, which must tell the same. */
@OnRig({Rig.MODEL, Rig.HOST})
class ExtendedQueueTest extends DeviceFixture {
    private CompletionQueue queue;
    private MemoryRegion region;

    @BeforeEach
    void createQueue() {
        assumeTrue(context.attributes().supportsTimestamps());
        queue = context.completionQueue(512).extended(CompletionField.TIMESTAMP).create();
        region = domain.allocate(128, Access.LOCAL_WRITE, Access.WINDOW_BIND);
    }

    private <T> T next(Function<Completion, T> field) throws Exception {
        List<T> read = new ArrayList<>();
        queue.awaitOne(done -> read.add(field.apply(done.requireSuccess())), PATIENCE);
        return read.getFirst();
    }

    @Test
    void datagramTellsItsSender() throws Exception {
        UdQueuePair receiver = domain.udQueuePair().receiveCompletions(queue).create();
        UdQueuePair sender = domain.udQueuePair().create();
        receiver.receive(1, region, 0, 128);
        // An address that is built by hand has the default Q_Key too.
        QueuePairAddress address = QueuePairAddress.builder(receiver.number())
                .gid(receiver.localAddress().gid())
                .lid(receiver.localAddress().lid())
                .build();
        sender.send(1, region, 0, 8, sender.createDestination(address));
        assertThat(next(Completion::sourceQueuePair)).isEqualTo(sender.number());
    }

    @Test
    void sharedReceiveTellsItsQueuePair() throws Exception {
        SharedReceiveQueue shared =
                domain.sharedReceiveQueue().completions(queue).create();
        Link<RcQueuePair> link = Link.of(domain.rcQueuePair().sharedReceives(shared));
        shared.receive(1, region, 0, 8);
        link.near().send(1, region, 8, 8);
        assertThat(next(Completion::queue)).isSameAs(link.far());
    }

    @Test
    void invalidationTellsItsKey() throws Exception {
        assumeTrue(context.attributes().supportsMemoryWindows());
        Link<RcQueuePair> link = Link.of(domain.rcQueuePair().receiveCompletions(queue));
        RemoteBuffer window = link.far().bind(1, domain.createMemoryWindow(), region, 64, 8, Access.REMOTE_READ);
        succeed(link.far().sendCompletions());
        link.far().receive(2, region, 0, 8);
        link.near().sendWithInvalidate(3, region, 8, 8, window, SendFlags.NONE);
        assertThat(next(Completion::invalidatedKey)).isEqualTo(window.key());
    }
}
