package io.github.verbs4j.tool.exchange;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.github.verbs4j.Access;
import io.github.verbs4j.CompletionQueue;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.QueuePairState;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.cm.Endpoint;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.tool.cli.Failure;
import java.time.Duration;

/** The exchange over a reliable connection of its own, one message for each record. This is what {@code -R} uses. */
public final class QueuePairChannel implements Channel {
    private static final int LONGEST = Keys.STRUCT_BYTES;
    private static final long INBOX = 0;
    private static final long OUTBOX = LONGEST;

    private final RcQueuePair pair;
    private final MemoryRegion buffer;
    private final Duration sendPatience;
    private int length;

    /** Makes a queue pair that is ready to be connected. */
    public QueuePairChannel(Endpoint endpoint, Duration patience) {
        pair = endpoint.rcQueuePair().sendDepth(1).receiveDepth(1).readDepth(0).create();
        buffer = endpoint.domain().allocate(2 * LONGEST, Access.LOCAL_WRITE);
        sendPatience = patience;
        pair.receive(0, buffer, INBOX, LONGEST);
    }

    public RcQueuePair queuePair() {
        return pair;
    }

    /** A failure is left for the next read to report, since the peer may close as soon as it has its last record. */
    @Override
    public void write(byte[] record) {
        buffer.buffer(OUTBOX, record.length).put(record);
        try {
            pair.send(0, buffer, OUTBOX, record.length);
        } catch (IllegalStateException | VerbsException disconnected) {
            throw PeerFailure.gone();
        }
        await(pair.sendCompletions(), sendPatience);
    }

    @Override
    public byte[] read(int wanted, Duration patience) {
        await(pair.receiveCompletions(), patience);
        if (length < 0) {
            throw PeerFailure.gone();
        }
        if (length != wanted) {
            throw PeerFailure.unexpected("a record of " + wanted + " bytes", "one of " + length);
        }
        byte[] record = buffer.segment().asSlice(INBOX, length).toArray(JAVA_BYTE);
        try {
            pair.receive(0, buffer, INBOX, LONGEST);
        } catch (IllegalStateException | VerbsException disconnected) {
            // This may have been the last record. If not, the next write says so.
        }
        return record;
    }

    private void await(CompletionQueue queue, Duration patience) {
        try {
            if (queue.await(done -> length = done.isSuccess() ? done.byteCount() : -1, 1, patience) == 0) {
                throw PeerFailure.silent(patience);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new Failure("Interrupted while waiting for the peer.", e);
        }
    }

    @Override
    public void writeKeys(Keys keys) {
        write(keys.toStruct());
    }

    @Override
    public Keys readKeys(Duration patience) {
        return Keys.fromStruct(read(Keys.STRUCT_BYTES, patience));
    }

    @Override
    public boolean hasEnded() {
        return pair.state() != QueuePairState.RTS;
    }

    @Override
    public void signOff(Duration patience) {
        // Disconnecting says it all.
    }

    @Override
    public void close() {
        pair.close();
        buffer.close();
    }
}
