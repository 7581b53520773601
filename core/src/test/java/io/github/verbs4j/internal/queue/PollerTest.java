package io.github.verbs4j.internal.queue;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.github.verbs4j.internal.path.Completions;
import io.github.verbs4j.internal.path.NativeQueue.Kind;
import io.github.verbs4j.internal.path.RequestId;
import io.github.verbs4j.internal.queue.Engine.Ended;
import io.github.verbs4j.internal.queue.Engine.Region;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PollerTest {
    private final Engine engine = new Engine(64);
    private final MemoryPath path = engine.path;
    private final Region region = engine.region();
    private final SubmissionQueue queue = engine.queue(Kind.RECEIVES, 40);

    @Test
    void queuesMayNotReserveMoreThanTheCapacity() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> engine.queue(Kind.SENDS, 25))
                .withMessageContaining("at least 65");
        assertThatIllegalArgumentException().isThrownBy(() -> engine.poller.resize(39, "the device"));
        engine.poller.resize(65, "the device");
        engine.queue(Kind.SENDS, 25);
        queue.leave();
        assertThat(engine.queue(Kind.SENDS, 40).space()).isEqualTo(40);
    }

    @Test
    void leavingQueueKeepsWhatTheDeviceFinishedAndFlushesTheRestInOrder() {
        path.succeed(engine.receive(queue, 1, region));
        engine.receive(queue, 2, region);
        engine.receive(queue, 3, region);
        queue.leave();
        assertThat(engine.wakeUps).hasPositiveValue();
        assertThat(engine.drain())
                .containsExactly(
                        new Ended(1, Completions.SUCCESS),
                        new Ended(2, Completions.FLUSHED),
                        new Ended(3, Completions.FLUSHED));
    }

    @Test
    void lateCompletionOfAQueueThatLeftDoesNotEndARequestOfItsSuccessor() {
        long late = engine.receive(queue, 1, region);
        queue.leave();
        engine.drain();
        SubmissionQueue successor = engine.queue(Kind.RECEIVES, 40);
        assertThat(RequestId.index(engine.receive(successor, 2, region))).isEqualTo(RequestId.index(late));
        path.succeed(late);
        assertThat(engine.drain()).isEmpty();
        assertThat(successor.outstanding()).isOne();
    }

    @Test
    void handlerKeepsOtherPollsOutButMayFlushItsOwnQueue() {
        path.succeed(engine.receive(queue, 1, region));
        path.succeed(engine.receive(queue, 2, region));
        engine.receive(queue, 3, region);
        List<Integer> nested = new ArrayList<>();
        engine.poll(1, _ -> {
            queue.leave();
            nested.add(engine.poll(1, _ -> {}));
        });
        assertThat(nested).containsExactly(Poller.BUSY);
        assertThat(engine.drain())
                .containsExactly(new Ended(2, Completions.SUCCESS), new Ended(3, Completions.FLUSHED));
    }

    @Test
    void completionsAfterOneWhoseHandlerThrewComeInTheNextPoll() {
        LongStream.range(0, 3).forEach(id -> path.succeed(engine.receive(queue, id, region)));
        assertThatExceptionOfType(ArithmeticException.class)
                .isThrownBy(() -> engine.poll(3, _ -> {
                    throw new ArithmeticException();
                }));
        assertThat(engine.drainIds()).containsExactly(1L, 2L);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void errorInTheSourceLosesNoCompletion(boolean whileLeaving) {
        LongStream.range(0, 40).forEach(id -> path.succeed(engine.receive(queue, id, region)));
        path.afterwards = () -> {
            path.afterwards = () -> {};
            throw new OutOfMemoryError();
        };
        assertThatExceptionOfType(OutOfMemoryError.class).isThrownBy(whileLeaving ? queue::leave : engine::drain);
        queue.leave();
        assertThat(engine.drain())
                .containsExactlyElementsOf(LongStream.range(0, 40)
                        .mapToObj(id -> new Ended(id, Completions.SUCCESS))
                        .toList());
    }

    @Test
    void failureRefusesPostsAtOnceButFlushesOnlyOnceTheQueuesAreStopped() {
        engine.receive(queue, 1, region);
        region.close();
        engine.poller.fail(ArithmeticException::new);
        assertThatExceptionOfType(ArithmeticException.class)
                .isThrownBy(() -> engine.receive(queue, 2, engine.region()));
        assertThat(engine.poll(1, _ -> {})).isEqualTo(Poller.EMPTY);
        assertThat(region.freed).isZero();

        engine.poller.end();
        assertThat(region.freed).isOne();
        assertThat(engine.drain()).containsExactly(new Ended(1, Completions.FLUSHED));
    }

    @Test
    void sourceIsNotTouchedAfterTheEnd() {
        engine.receive(queue, 1, region);
        engine.poller.end();
        int polls = path.polls;
        assertThat(engine.poller.isSpent()).isFalse();
        queue.leave();
        assertThat(engine.drainIds()).containsExactly(1L);
        assertThat(engine.poll(1, _ -> {})).isEqualTo(Poller.ENDED);
        assertThat(engine.poller.isSpent()).isTrue();
        assertThat(path.polls).isEqualTo(polls);
    }
}
