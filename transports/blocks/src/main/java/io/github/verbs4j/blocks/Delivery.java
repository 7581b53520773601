package io.github.verbs4j.blocks;

import io.github.verbs4j.internal.support.Background;
import org.jspecify.annotations.Nullable;

/** Completes the futures of jobs that have ended together, on virtual threads, since their stages are callers' code. */
final class Delivery implements Runnable {
    private @Nullable Job next;

    private Delivery(Job first) {
        next = first;
    }

    /** Empties the list. */
    static void start(JobList finished) {
        if (finished.first != null) {
            Thread.startVirtualThread(new Delivery(finished.first));
            finished.first = null;
            finished.last = null;
        }
    }

    @Override
    public void run() {
        while (next != null) {
            try {
                deliverOne(next);
            } catch (VirtualMachineError shortage) {
                Background.pause();
            }
        }
    }

    /** A stage may block, even for the next job's future, so a job that has one gets a thread of its own. */
    private void deliverOne(Job job) {
        if (job.next != null && job.isObserved()) {
            Thread.startVirtualThread(() -> Background.persist(job::deliver));
        } else {
            job.deliver();
        }
        next = job.next;
    }
}
