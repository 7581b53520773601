package io.github.verbs4j.internal.queue;

import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.error.UnsupportedVerbException;
import io.github.verbs4j.internal.memory.Registration;
import io.github.verbs4j.internal.path.Opcode;
import io.github.verbs4j.internal.path.RequestId;
import io.github.verbs4j.internal.path.SrdAbilities;
import org.jspecify.annotations.Nullable;

/** Checks and stages requests for an {@link SrdSendQueue}. */
public final class SrdList extends RequestList {
    private final SrdAbilities abilities;
    private final int maxMessage;
    private final int maxInline;

    public SrdList(SrdSendQueue queue, int capacity) {
        super(queue, capacity, SRD_WORDS);
        abilities = queue.abilities;
        maxMessage = limits.message();
        maxInline = limits.inlineMessage();
    }

    /**
     * Adds a read or a write of {@code remote}, or without that a send. {@code header} is from {@link SendList#header}.
     */
    public void add(
            long id,
            long header,
            Registration region,
            long offset,
            int length,
            Recipient peer,
            @Nullable RemoteBuffer remote,
            long remoteOffset) {
        stage(nextIndex(), id, header, region, offset, length, peer, remote, remoteOffset);
        append(region, peer.loan());
    }

    void stage(
            int index,
            long id,
            long header,
            Registration region,
            long offset,
            int length,
            Recipient peer,
            @Nullable RemoteBuffer remote,
            long remoteOffset) {
        long[] request = words;
        int at = index * SRD_WORDS;
        if ((flags(header) & ~INLINE) != SIGNALED) {
            throw new IllegalArgumentException(
                    "On SRD every request is signalled and none waits for another, so the only flag is INLINE");
        }
        int longest = maxMessage;
        if (remote != null) {
            longest = checkTransfer(RequestId.opcode(header), length);
            request[at + REMOTE_ADDRESS] = SendList.locate(remote, remoteOffset, length);
            request[at + REMOTE_KEY] = remote.key();
        }
        request[at + SRD_ADDRESS_HANDLE] = peer.addressHandle();
        request[at + SRD_RECIPIENT] = pair(peer.queueKey(), peer.queuePairNumber());
        request[at + ADDRESS] = SendList.locate(header, region, offset, length, maxInline, longest, limits);
        request[at + RANGE] = pair(length, region.localKey);
        request[at + HEADER] = header;
        request[at + CALLERS_ID] = id;
    }

    /** Returns the most bytes that it could have. */
    private int checkTransfer(int opcode, int length) {
        String lack = opcode == Opcode.READ ? abilities.whyNoReads() : abilities.whyNoWrites();
        if (lack != null) {
            throw new UnsupportedVerbException(opcode == Opcode.READ ? "ibv_wr_rdma_read" : "ibv_wr_rdma_write", lack);
        }
        if (length > abilities.maxTransfer()) {
            throw new IllegalArgumentException("A read or a write of " + length
                    + " bytes is over the device's limit of " + abilities.maxTransfer());
        }
        return abilities.maxTransfer();
    }

    @Override
    int wordsEach() {
        return SRD_WORDS;
    }

    @Override
    int useOf(int at) {
        return SendList.use(words[at + HEADER]);
    }

    @Override
    void checkExtension(int at, long total) {
        long header = words[at + HEADER];
        if (Opcode.isRdma(RequestId.opcode(header))) {
            throw new IllegalArgumentException("On SRD a read or a write takes no scatter list");
        }
        limits.checkLength(total, isInline(header));
    }
}
