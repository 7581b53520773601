package io.github.verbs4j.blocks;

import io.github.verbs4j.AsyncEvent;
import io.github.verbs4j.ResourceGroup;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.event.EventQueue;
import io.github.verbs4j.internal.support.Dependant;
import io.github.verbs4j.internal.support.Errno;
import io.github.verbs4j.internal.support.Undo;
import java.util.List;
import java.util.Optional;

/**
 * Tells whether a group's device has failed or been removed, after which nothing in its context works again. It is for
 * one thread, which must ask now and then, since the context's events wait for it.
 */
final class DeviceWatch {
    private final ResourceGroup group;
    private final EventQueue<AsyncEvent> events;

    /** Taking events stops at the one that tells of a failure. */
    private Optional<AsyncEvent> latest = Optional.empty();

    /** It watches until the group closes. */
    DeviceWatch(ResourceGroup group) {
        this.group = group;
        try (Undo undo = new Undo()) {
            EventQueue<AsyncEvent> subscription = undo.acquire(group.context()::subscribe, EventQueue::close);
            Runnable _ = Dependant.create(List.of(group), () -> subscription::close);
            events = undo.keep(subscription);
        }
    }

    /** @throws ResourceClosedException if the group has been closed, and its device had not failed */
    boolean hasFailed() {
        while (latest.filter(event -> event.kind() == AsyncEvent.Kind.DEVICE_FATAL)
                .isEmpty()) {
            latest = events.poll();
            if (latest.isEmpty()) {
                return false;
            }
        }
        return true;
    }

    VerbsException failure() {
        return new VerbsException(
                "ibv_get_async_event",
                Errno.EIO.value(),
                "The device " + group.context() + " has failed or been removed.");
    }
}
