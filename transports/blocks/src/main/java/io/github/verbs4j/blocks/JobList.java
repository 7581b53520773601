package io.github.verbs4j.blocks;

import org.jspecify.annotations.Nullable;

/** Jobs in order, linked through their own fields. No change allocates or makes a call, so none is left half done. */
final class JobList {
    @Nullable
    Job first;

    @Nullable
    Job last;

    void add(Job job) {
        job.previous = last;
        if (last == null) {
            first = job;
        } else {
            last.next = job;
        }
        last = job;
    }

    /** Moves all the jobs of {@code other} to the end of this. */
    void takeAll(JobList other) {
        Job head = other.first;
        if (head == null) {
            return;
        }
        head.previous = last;
        if (last == null) {
            first = head;
        } else {
            last.next = head;
        }
        last = other.last;
        other.first = null;
        other.last = null;
    }

    /** Moves one job of {@code other} to the end of this. */
    void take(Job job, JobList other) {
        if (job.previous == null) {
            other.first = job.next;
        } else {
            job.previous.next = job.next;
        }
        if (job.next == null) {
            other.last = job.previous;
        } else {
            job.next.previous = job.previous;
        }
        job.next = null;
        job.previous = last;
        if (last == null) {
            first = job;
        } else {
            last.next = job;
        }
        last = job;
    }
}
