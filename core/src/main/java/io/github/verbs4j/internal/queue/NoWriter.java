package io.github.verbs4j.internal.queue;

import io.github.verbs4j.internal.path.RequestWriter;
import io.github.verbs4j.internal.path.Requests;
import io.github.verbs4j.internal.support.Errno;

/** Stands in until a queue has attached to its completion queue, and for good if that fails. */
final class NoWriter extends RequestWriter {
    static final NoWriter INSTANCE = new NoWriter();

    @Override
    public int post(Requests requests, long firstId) {
        return Errno.EINVAL.value();
    }

    @Override
    public void close() {}
}
