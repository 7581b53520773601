package io.github.verbs4j;

import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.internal.support.Errno;

/** A queue pair could not change its state. The steps before the one that failed have taken effect. */
public final class TransitionException extends VerbsException {
    private static final long serialVersionUID = 1;

    private final QueuePairState reached;
    private final QueuePairState refused;

    TransitionException(QueuePair pair, QueuePairState reached, QueuePairState refused, int errno, String cause) {
        super(
                "ibv_modify_qp",
                errno,
                "ibv_modify_qp on " + pair + " from " + reached + " to " + refused + " failed with "
                        + Errno.nameOf(errno) + ": " + cause + " It is still in " + reached + ".");
        this.reached = reached;
        this.refused = refused;
    }

    /** The state that the queue pair was left in. */
    public QueuePairState reached() {
        return reached;
    }

    /** The state that it could not enter. */
    public QueuePairState refused() {
        return refused;
    }
}
