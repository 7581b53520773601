package io.github.verbs4j.internal.queue;

import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.internal.memory.Registration;
import io.github.verbs4j.internal.path.NativeQueue;
import io.github.verbs4j.internal.path.RequestId;
import io.github.verbs4j.internal.path.SrdAbilities;
import io.github.verbs4j.internal.support.Latch;
import io.github.verbs4j.internal.support.Ranges;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The sending side of an SRD queue pair. Every request is staged in a list, and has a completion of its own. */
public final class SrdSendQueue extends SubmissionQueue {
    final SrdAbilities abilities;

    /** Where a request that is posted singly is staged, under the guard. */
    private final SrdList single;

    /** Under the guard: the {@link RequestId}s of the consecutive sends that are being posted. */
    private long[] ids = {};

    public SrdSendQueue(
            Object owner,
            Object domain,
            NativeQueue target,
            Poller poller,
            Consumer<SubmissionQueue> prepareToPost,
            SrdAbilities abilities) {
        super(owner, domain, target, poller, prepareToPost);
        this.abilities = abilities;
        single = new SrdList(this, 0);
    }

    /** The arguments are those of {@link SrdList#add}. */
    public void post(
            long id,
            long header,
            Registration region,
            long offset,
            int length,
            Recipient peer,
            @Nullable RemoteBuffer remote,
            long remoteOffset) {
        Latch latch = enterToPost();
        try {
            beginPost();
            single.stage(0, id, header, region, offset, length, peer, remote, remoteOffset);
            postSingle(single, region, peer.loan());
            latch.exit();
        } catch (Throwable thrown) {
            latch.held = FREE;
            throw thrown;
        }
    }

    /**
     * Posts up to {@code most} sends whose ids count up and whose ranges follow one another. Only the first is staged.
     * Returns how many fitted.
     */
    public int postConsecutive(
            long firstId, long header, Registration region, long offset, int length, int most, Recipient peer) {
        Latch latch = enterToPost();
        try {
            beginPost();
            long _ = region.locate(offset, (long) length * Ranges.check("A count", most, 0, Integer.MAX_VALUE), 0);
            single.stage(0, firstId, header, region, offset, most == 0 ? 0 : length, peer, null, 0);
            region.requireLentTo(domain);
            peer.loan().requireLentTo(domain);
            int count = Math.min(most, space());
            if (count != 0) {
                ledger.note(region, 0, count);
                ledger.note(peer.loan(), 0, count);
                submitConsecutive(firstId, header, count);
            }
            latch.exit();
            return count;
        } catch (Throwable thrown) {
            latch.held = FREE;
            throw thrown;
        }
    }

    private void submitConsecutive(long firstId, long header, int count) {
        if (count > ids.length) {
            int capacity = Math.min(limits.depth(), Ledger.slotsFor(count));
            writer.admit(capacity);
            ids = new long[capacity];
        }
        long before = ledger.head;
        int result;
        writer.accepted = 0;
        try {
            ((SrdLedger) ledger).enterConsecutive(firstId, header, ids, count);
            result = writer.postConsecutive(single, ids, count);
        } catch (Throwable thrown) {
            ledger.head = before + writer.accepted;
            throw thrown;
        }
        if (result != 0) {
            ledger.head = before + writer.accepted;
            throw refused(count, result);
        }
    }

    @Override
    void beginPost() {
        requireReady();
    }

    @Override
    void admit(int batchCapacity) {
        writer.admit(batchCapacity);
    }
}
