package io.github.verbs4j.agent.internal.sockets;

import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.stream.internal.StreamSelector;
import org.jspecify.annotations.Nullable;

/**
 * A descriptor's place in a selector, from its first interest until its key is cancelled. Many servers clear the
 * interest for each request, which therefore costs no system call. It is for the thread that selects.
 */
final class Watch {
    final MixedSelector selector;
    final Descriptor descriptor;

    /** What the JDK has asked for. */
    volatile int events;

    /** Those of the events that were last found. */
    int found;

    /** Whether it is in the selector's list of those to look at. The selector's lock guards it. */
    boolean isListed;

    private StreamSelector.@Nullable Key key;

    Watch(MixedSelector selector, Descriptor descriptor) {
        this.selector = selector;
        this.descriptor = descriptor;
    }

    /** Follows a change of interest or of endpoint. Returns the events that are ready, except for a stream's. */
    int look() {
        if (events == 0 && key == null) {
            return 0;
        }
        return switch (descriptor.endpoint()) {
            case Listening listening -> listening.isReady() ? events & Endpoint.POLLIN : 0;
            case Connected connected -> follow(connected);
            case Connecting connecting -> connecting.failure() == null ? 0 : events;
            case null -> 0;
        };
    }

    private int follow(Connected connected) {
        try {
            if (key == null) {
                key = selector.streams().register(connected.socket.stream(), this::ready);
            }
            key.interest(Connected.readinessFor(events));
            return 0;
        } catch (ResourceClosedException closedOrRemoved) {
            return events;
        } catch (VerbsException unwatchable) {
            connected.socket.stream().fail(unwatchable);
            return events;
        }
    }

    private void ready(int readiness) {
        selector.report(this, Connected.eventsOf(readiness) & events);
    }

    void cancel() {
        events = 0;
        if (key != null) {
            key.cancel();
            key = null;
        }
    }
}
