package io.github.verbs4j.blocks.internal.client;

import io.github.verbs4j.MemoryAllocator;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.blocks.internal.protocol.TicketFields;
import io.github.verbs4j.error.ResourceClosedException;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * What moves a client's jobs. It has no thread, and runs no caller's code. Whoever drives it gives it jobs with
 * {@link #take}, calls {@link #turn} and {@link #await} in a loop, and collects the {@link #finished} jobs. Those four
 * are for one thread at a time, and the rest for any.
 */
public interface Engine extends AutoCloseable {
    MemoryAllocator allocator();

    /** Throws unless the caller's region can be the target of this fetch, or the source of this put. */
    void checkRegion(TicketFields ticket, boolean isPut, MemoryRegion region, long offset);

    /** Every job must pass this before it is taken. One that does not has its failure. */
    boolean accepts(Job job);

    /** Takes over all the jobs of a list, or after an {@link Error} none. */
    void take(JobList jobs);

    /** The jobs whose memory the device is done with, for the driver to remove. */
    JobList finished();

    /**
     * Does all that can be done without waiting. Once the client has {@linkplain #end ended}, it disconnects and fails
     * every job. If it throws an {@link Error}, later turns go on, if need be over a new connection.
     *
     * @return false if nothing has happened, so that the driver may go on waiting
     */
    boolean turn();

    /**
     * Waits until {@code takeTurn} returns true, a turn is due, or {@code nanos} have passed. {@code takeTurn} must
     * call {@link #turn}, and return true if that does.
     */
    void await(BooleanSupplier takeTurn, long nanos) throws InterruptedException;

    /** Makes an {@link #await} take a turn. */
    void signal();

    /** Has the next turn end the client, unless it has ended already. */
    void end(RuntimeException reason);

    /** Why the client has ended, or null. It is a {@link ResourceClosedException} unless its one server was lost. */
    @Nullable
    RuntimeException ending();

    /** After the last turn: releases all that it has on the device. */
    @Override
    void close();
}
