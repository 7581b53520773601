package io.github.verbs4j.internal.queue;

import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.internal.memory.Registration;
import io.github.verbs4j.internal.path.Opcode;
import io.github.verbs4j.internal.path.QueueLimits;
import io.github.verbs4j.internal.path.RequestId;
import io.github.verbs4j.internal.support.Ranges;

/**
 * Checks and stages requests for a send queue. Each {@code stage} method writes every word that its opcode reads, and
 * each {@code add} method also makes the request a part of the list.
 */
public final class SendList extends RequestList {
    private final int maxMessage;
    private final int maxInline;

    public SendList(SendQueue queue, int capacity) {
        super(queue, capacity, SEND_WORDS);
        maxMessage = limits.message();
        maxInline = limits.inlineMessage();
    }

    /**
     * A request's {@link #HEADER}.
     *
     * @param flags {@code send_flags}
     * @param immediate as it goes on the wire
     */
    public static long header(int opcode, int flags, int immediate) {
        int unsignalled = (flags & SIGNALED) == 0 ? RequestId.UNSIGNALLED : 0;
        return pair(immediate, (flags << FLAGS_SHIFT) | RequestId.kind(opcode) | unsignalled);
    }

    public void addSend(long id, long header, Registration region, long offset, int length) {
        stageSend(nextIndex(), id, header, region, offset, length);
        append(region);
    }

    private void stageSend(int index, long id, long header, Registration region, long offset, int length) {
        long address = locate(header, region, offset, length, maxInline, maxMessage, limits);
        stage(index, id, header, address, pair(length, region.localKey));
    }

    /** Stages what every request has, once it is checked. */
    private void stage(int index, long id, long header, long address, long range) {
        long[] request = words;
        int at = index * SEND_WORDS;
        request[at + HEADER] = header;
        request[at + CALLERS_ID] = id;
        request[at + ADDRESS] = address;
        request[at + RANGE] = range;
    }

    /** Checks the local range of a request, and returns its address. */
    static long locate(
            long header,
            Registration region,
            long offset,
            int length,
            int maxInline,
            int maxMessage,
            QueueLimits limits) {
        int use = use(header);
        long address = region.locate(offset, length, use);
        if (isInline(header) ? use != Registration.HOST_READS || length > maxInline : length > maxMessage) {
            throw refusal(header, length, limits);
        }
        return address;
    }

    public void addRdma(
            long id,
            long header,
            Registration region,
            long offset,
            int length,
            RemoteBuffer remote,
            long remoteOffset) {
        stageRdma(nextIndex(), id, header, region, offset, length, remote, remoteOffset);
        append(region);
    }

    private void stageRdma(
            int index,
            long id,
            long header,
            Registration region,
            long offset,
            int length,
            RemoteBuffer remote,
            long remoteOffset) {
        int at = index * SEND_WORDS;
        long[] request = words;
        long remoteAddress = locate(remote, remoteOffset, length);
        request[at + OPERAND] = remote.size() - remoteOffset;
        request[at + REMOTE_KEY] = Integer.toUnsignedLong(remote.key());
        request[at + REMOTE_ADDRESS] = remoteAddress;
        stageSend(index, id, header, region, offset, length);
    }

    public void addAtomic(
            long id,
            long header,
            Registration result,
            long offset,
            RemoteBuffer remote,
            long remoteOffset,
            long operand,
            long swap) {
        stageAtomic(nextIndex(), id, header, result, offset, remote, remoteOffset, operand, swap);
        append(result);
    }

    void stageAtomic(
            int index,
            long id,
            long header,
            Registration result,
            long offset,
            RemoteBuffer remote,
            long remoteOffset,
            long operand,
            long swap) {
        requireAligned(remote, remoteOffset);
        stageRdma(index, id, header, result, offset, Long.BYTES, remote, remoteOffset);
        words[index * SEND_WORDS + OPERAND] = operand;
        words[index * SEND_WORDS + SWAP] = swap;
    }

    private static void requireAligned(RemoteBuffer remote, long offset) {
        if (locate(remote, offset, Long.BYTES) % Long.BYTES != 0) {
            throw new IllegalArgumentException(
                    "An atomic needs an address aligned to 8 bytes, unlike offset " + offset + " of the " + remote);
        }
    }

    /** As the only request: an atomic write or a flush. */
    void stageRemote(long id, long header, RemoteBuffer remote, long offset, long length, long operand) {
        if (isInline(header)) {
            throw new IllegalArgumentException("An atomic write or a flush has no data to send inline");
        }
        if (RequestId.opcode(header) == Opcode.ATOMIC_WRITE) {
            requireAligned(remote, offset);
        }
        words[REMOTE_ADDRESS] = locate(remote, offset, length);
        words[REMOTE_KEY] = Integer.toUnsignedLong(remote.key());
        words[OPERAND] = operand;
        stage(0, id, header, 0, 0);
        count = 1;
    }

    public void addSegmented(long id, long header, Registration region, long offset, int length, long sizes) {
        stageSegmented(nextIndex(), id, header, region, offset, length, sizes);
        append(region);
    }

    /** The range starts with the frame's header, which the provider copies. {@code sizes} is a {@link #REMOTE_KEY}. */
    void stageSegmented(int index, long id, long header, Registration region, long offset, int length, long sizes) {
        if (isInline(header)) {
            throw new IllegalArgumentException("A segmented send cannot be inline");
        }
        int headerLength = (int) sizes;
        words[index * SEND_WORDS + REMOTE_ADDRESS] = region.locate(offset, length, Registration.FRAMES);
        words[index * SEND_WORDS + REMOTE_KEY] = sizes;
        stageSend(index, id, header | (CHECKSUMS << FLAGS_SHIFT), region, offset + headerLength, length - headerLength);
    }

    public void addDatagram(long id, long header, Registration region, long offset, int length, Recipient to) {
        stageDatagram(nextIndex(), id, header, region, offset, length, to);
        append(region, to.loan());
    }

    void stageDatagram(int index, long id, long header, Registration region, long offset, int length, Recipient to) {
        to.loan().requireLentTo(domain);
        words[index * SEND_WORDS + REMOTE_ADDRESS] = to.addressHandle();
        words[index * SEND_WORDS + REMOTE_KEY] = pair(to.queueKey(), to.queuePairNumber());
        stageSend(index, id, header, region, offset, length);
    }

    /** As the first request. {@code address} has been checked. */
    void stageBind(long id, long window, int key, Registration region, long address, long length, int rights) {
        stageLocal(id, Opcode.BIND, 0);
        words[ADDRESS] = address;
        words[RANGE] = pair(0, region.localKey);
        words[REMOTE_ADDRESS] = window;
        words[REMOTE_KEY] = pair(key, rights);
        words[OPERAND] = length;
        words[SWAP] = region.handle;
    }

    /** As the first request: one that moves no data. */
    void stageLocal(long id, int opcode, int key) {
        words[CALLERS_ID] = id;
        words[RANGE] = 0;
        words[HEADER] = header(opcode, SIGNALED, key);
    }

    static int use(long header) {
        if (Opcode.fetches(RequestId.opcode(header))) {
            return Registration.DEVICE_WRITES | Registration.FETCHES;
        }
        return isInline(header) ? Registration.HOST_READS : Registration.DEVICE_READS;
    }

    private static IllegalArgumentException refusal(long header, int length, QueueLimits limits) {
        return isInline(header) && Opcode.fetches(RequestId.opcode(header))
                ? new IllegalArgumentException("A read or an atomic has no data to send inline")
                : limits.tooLong(length);
    }

    /** Checks the peer's range of a request, and returns its address. */
    public static long locate(RemoteBuffer remote, long offset, long length) {
        if (Ranges.isOutside(offset, length, remote.size())) {
            throw outside(remote, offset, length);
        }
        return remote.address() + offset;
    }

    private static IndexOutOfBoundsException outside(RemoteBuffer remote, long offset, long length) {
        return new IndexOutOfBoundsException(length + " bytes at offset " + offset + " are outside the " + remote);
    }

    @Override
    int wordsEach() {
        return SEND_WORDS;
    }

    @Override
    int useOf(int at) {
        return use(words[at + HEADER]);
    }

    @Override
    void checkExtension(int at, long total) {
        long header = words[at + HEADER];
        int opcode = RequestId.opcode(header);
        if (opcode == Opcode.FETCH_AND_ADD || opcode == Opcode.COMPARE_AND_SWAP) {
            throw new IllegalArgumentException(
                    (opcode == Opcode.FETCH_AND_ADD ? "FETCH_AND_ADD" : "COMPARE_AND_SWAP") + " takes no scatter list");
        }
        long remoteRoom = words[at + OPERAND];
        if (Opcode.isRdma(opcode) && total > remoteRoom) {
            throw new IndexOutOfBoundsException(
                    total + " bytes do not fit in the " + remoteRoom + " that are left of the remote buffer");
        }
        limits.checkLength(total, isInline(header));
    }

    boolean isSignalled(int index) {
        return RequestId.isSignalled(words[index * SEND_WORDS + HEADER]);
    }

    /** How many requests in a row are unsignalled after these, if {@code before} were. */
    int unsignalledRun(int before) {
        int run = 0;
        while (run < count && !isSignalled(count - 1 - run)) {
            run++;
        }
        return run == count ? before + run : run;
    }

    void signalLast() {
        int place = (count - 1) * SEND_WORDS + HEADER;
        words[place] = withSignal(words[place]);
    }
}
