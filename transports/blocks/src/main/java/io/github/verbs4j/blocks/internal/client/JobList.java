package io.github.verbs4j.blocks.internal.client;

import org.jspecify.annotations.Nullable;

/**
 * Jobs in order, linked through their own fields. No change allocates or makes a call, so an {@link Error} leaves none
 * half done.
 */
public final class JobList {
    @Nullable
    public Job first;

    @Nullable
    Job last;

    public void add(Job job) {
        job.previous = last;
        if (last == null) {
            first = job;
        } else {
            last.next = job;
        }
        last = job;
    }

    public void removeFirst() {
        Job head = first;
        if (head != null) {
            first = head.next;
            head.next = null;
            if (first == null) {
                last = null;
            } else {
                first.previous = null;
            }
        }
    }

    /** Moves all the jobs of {@code other} to the end of this. */
    public void takeAll(JobList other) {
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
