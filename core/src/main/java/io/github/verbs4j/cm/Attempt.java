package io.github.verbs4j.cm;

import static io.github.verbs4j.bindings.generated.Constants.RDMA_CM_EVENT_ADDR_CHANGE;
import static java.util.Objects.requireNonNull;

import io.github.verbs4j.QueuePair;
import io.github.verbs4j.internal.flight.FlightEvents;
import io.github.verbs4j.internal.support.Deadline;
import io.github.verbs4j.internal.support.Undo;
import java.net.InetSocketAddress;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One operation of the connection manager, such as connecting, as a chain of steps. Each step calls librdmacm, and then
 * either names the step that takes the resulting event or gives the result. No step waits, so the same chain serves a
 * caller that blocks in {@link #run} and an {@link AsyncAttempt}, which holds no thread between events.
 */
final class Attempt<T> {
    private record Expectation(Identifier id, String verb, Object peer, Consumer<CmEvent> next) {}

    /** Releases what the attempt has made, if it fails. */
    final Undo undo = new Undo();

    final Deadline deadline;

    private @Nullable Expectation expected;
    private @Nullable T result;
    private FlightEvents.@Nullable Span span;

    Attempt(Deadline deadline) {
        this.deadline = deadline;
    }

    /** Runs {@code first} and the steps that follow it on this thread. */
    T run(Consumer<Attempt<T>> first) throws InterruptedException {
        try (Undo _ = undo) {
            try {
                first.accept(this);
                while (result == null) {
                    take(source().events.await(deadline.remaining()));
                }
            } catch (Throwable failure) {
                endSpan(failure);
                throw failure;
            }
            return undo.keep(result);
        }
    }

    /** Has {@code next} take the identifier's next event. A timeout is reported as that of {@code verb}. */
    void expect(Identifier id, String verb, Object peer, Consumer<CmEvent> next) {
        expected = new Expectation(id, verb, peer, next);
    }

    /** As {@link #expect}, and fails unless the event is a success of this type. */
    void expectSuccess(Identifier id, String verb, Object peer, int type, Consumer<CmEvent> next) {
        expect(id, verb, peer, event -> next.accept(event.requireSuccess(verb, peer, type)));
    }

    void succeed(T value) {
        endSpan(null);
        result = value;
    }

    /** Null until it has succeeded. */
    @Nullable
    T result() {
        return result;
    }

    /** The identifier whose event the next step needs. */
    Identifier source() {
        return requireNonNull(expected).id;
    }

    /** Runs the next step. No event means that the deadline has passed. */
    void take(Optional<CmEvent> event) {
        Expectation step = requireNonNull(expected);
        if (event.isEmpty()) {
            throw ConnectionException.timedOut(step.verb, step.peer);
        }
        if (event.get().type() != RDMA_CM_EVENT_ADDR_CHANGE()) {
            step.next.accept(event.get());
        }
    }

    /** Has Flight Recorder time the steps from here to the next span or the end. */
    void beginSpan(String verb, @Nullable QueuePair pair, @Nullable InetSocketAddress local, InetSocketAddress remote) {
        endSpan(null);
        span = FlightEvents.beginConnecting(verb, pair, local, remote);
    }

    void endSpan(@Nullable Throwable failure) {
        FlightEvents.Span open = span;
        span = null;
        if (open != null) {
            open.finish(failure);
        }
    }
}
