package io.github.verbs4j.internal.queue;

import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.internal.memory.Registration;
import io.github.verbs4j.internal.path.NativeQueue;
import io.github.verbs4j.internal.path.SrdAbilities;
import io.github.verbs4j.internal.support.Latch;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The sending side of an SRD queue pair. Every request is staged in a list, and has a completion of its own. */
public final class SrdSendQueue extends SubmissionQueue {
    final SrdAbilities abilities;

    /** Where a request that is posted singly is staged, under the guard. */
    private final SrdList single;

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

    @Override
    void beginPost() {
        requireReady();
    }

    @Override
    void admit(int batchCapacity) {
        writer.admit(batchCapacity);
    }
}
