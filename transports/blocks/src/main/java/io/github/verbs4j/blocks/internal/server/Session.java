package io.github.verbs4j.blocks.internal.server;

import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.QueuePair;
import io.github.verbs4j.blocks.internal.protocol.Handshake;
import io.github.verbs4j.blocks.internal.protocol.SessionPage;
import io.github.verbs4j.blocks.internal.protocol.Stamp;
import io.github.verbs4j.internal.support.Deadline;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.time.Duration;

/** The server's end of one connection. No request is ever posted on it: the device serves the client alone. */
public final class Session implements AutoCloseable {
    final long client;
    final InetSocketAddress address;
    final byte[] credential;
    final QueuePair pair;
    final MemoryRegion page;

    private final MemorySegment pageBytes;
    private final Runnable release;
    private final Duration longestSilence;
    private long lastHeartbeat;
    private Deadline nextHeartbeat;

    /** {@code release} closes the queue pair and the page. */
    Session(InetSocketAddress address, Handshake.Hello hello, QueuePair pair, MemoryRegion page, Runnable release) {
        this.pair = pair;
        this.page = page;
        this.release = release;
        this.address = address;
        client = hello.client();
        credential = hello.credential();
        pageBytes = page.segment();
        longestSilence = hello.peerTimeout().multipliedBy(2);
        nextHeartbeat = Deadline.after(longestSilence);
    }

    /** Whether the client may have seen this stamp, and be about to write. */
    boolean isPuttingTo(Stamp stamp) {
        try {
            return SessionPage.lists(pageBytes, stamp);
        } catch (IllegalStateException closed) {
            return true;
        }
    }

    /** For a client that sends its heartbeat by other means than writing it. For one thread. */
    void countHeartbeat() {
        long count = pageBytes.get(SessionPage.WORD, SessionPage.HEARTBEAT);
        pageBytes.set(SessionPage.WORD, SessionPage.HEARTBEAT, count + 1);
    }

    /** Whether the heartbeat has stopped, or the connection has ended. For one thread. */
    boolean hasFallenSilent() {
        try {
            long heartbeat = pageBytes.get(SessionPage.WORD, SessionPage.HEARTBEAT);
            if (heartbeat != lastHeartbeat) {
                nextHeartbeat = Deadline.after(longestSilence);
                lastHeartbeat = heartbeat;
            }
            return nextHeartbeat.remainingNanos() < 0 || !pair.isOpen();
        } catch (IllegalStateException closed) {
            return true;
        }
    }

    /** When it returns, the device carries out no more of the client's requests. */
    @Override
    public void close() {
        release.run();
    }
}
