package io.github.verbs4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.github.verbs4j.event.EventQueue;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Done;
import io.github.verbs4j.testing.Link;
import java.util.List;
import org.junit.jupiter.api.Test;

class SharedReceiveQueueTest extends DeviceFixture {
    private Link<RcQueuePair> linkTo(SharedReceiveQueue shared) {
        return Link.of(
                domain.rcQueuePair().create(),
                domain.rcQueuePair().sharedReceives(shared).create(),
                Link.OPTIONS);
    }

    @Test
    void messagesOfManyPeersTellTheirQueuePair() throws Exception {
        SharedReceiveQueue shared = domain.sharedReceiveQueue().depth(3).create();
        List<Link<RcQueuePair>> links = List.of(linkTo(shared), linkTo(shared), linkTo(shared));
        MemoryRegion target = blank(300);
        for (int round = 0; round < 10; round++) {
            shared.newReceiveBatch(3)
                    .receive(0, target, 0, 100)
                    .receive(100, target, 100, 100)
                    .receive(200, target, 200, 100)
                    .post();
            assertThat(shared.receiveSpace()).isZero();
            for (Link<RcQueuePair> link : links) {
                link.near().send(1, filled(random(100, link.far().number() + round)), 0, 100);
            }
            for (Done done : take(shared.receiveCompletions(), 3)) {
                assertThat(bytes(target, done.id(), 100))
                        .isEqualTo(random(100, ((QueuePair) done.queue()).number() + round));
            }
        }
        assertThatIllegalStateException()
                .isThrownBy(() -> links.getFirst().far().receive(1, target, 0, 1))
                .withMessageContaining("SharedReceiveQueue");
    }

    @Test
    void limitEventComesWhenReceivesRunLow() throws Exception {
        SharedReceiveQueue shared = domain.sharedReceiveQueue().depth(8).create();
        EventQueue<AsyncEvent> events = shared.subscribe();
        RcQueuePair sender = linkTo(shared).near();
        MemoryRegion region = blank(8);
        for (int id = 0; id < 4; id++) {
            shared.receive(id, region, 0, 8);
        }
        shared.armLimit(3);
        sender.send(1, region, 0, 8);
        succeed(shared.receiveCompletions());
        assertThat(events.await(MOMENT)).isEmpty();
        sender.send(2, region, 0, 8);

        assertThat(events.await(PATIENCE).orElseThrow())
                .extracting(AsyncEvent::kind, AsyncEvent::resource)
                .containsExactly(AsyncEvent.Kind.SHARED_RECEIVE_QUEUE_LIMIT, shared);
    }

    /** libmlx5 purges a queue pair's completions as it goes, those of shared receives too. */
    @Test
    void closingAQueuePairLosesNoSharedReceive() throws Exception {
        SharedReceiveQueue shared = domain.sharedReceiveQueue().depth(4).create();
        Link<RcQueuePair> link = linkTo(shared);
        MemoryRegion region = blank(8);
        shared.receive(1, region, 0, 8);
        shared.receive(2, region, 0, 8);
        link.near().send(1, region, 0, 8);
        succeed(link.near().sendCompletions());
        link.far().close();
        region.close();

        assertThat(succeed(shared.receiveCompletions()))
                .extracting(Done::id, Done::queue)
                .containsExactly(1L, link.far());
        assertThat(region.released()).isNotDone();
        shared.close();
        assertThat(take(shared.receiveCompletions(), 1).getFirst())
                .extracting(Done::id, Done::status, Done::queue)
                .containsExactly(2L, CompletionStatus.FLUSHED, shared);
        result(region.released());
    }
}
