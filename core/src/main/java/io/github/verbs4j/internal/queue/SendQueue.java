package io.github.verbs4j.internal.queue;

import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.internal.memory.Loan;
import io.github.verbs4j.internal.memory.Registration;
import io.github.verbs4j.internal.path.NativeQueue;
import io.github.verbs4j.internal.path.Opcode;
import io.github.verbs4j.internal.path.RequestId;
import io.github.verbs4j.internal.path.Requests;
import io.github.verbs4j.internal.path.Stencil;
import io.github.verbs4j.internal.support.Latch;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The sending side of a queue pair. A send, a write or a read is written in place: {@link #add} leaves it for a later
 * {@link #submit}, and a single post does both. Any other request is staged in a list.
 *
 * <p>An unsignalled request keeps its slot until a later one completes. So this signals the end of any long run of
 * them, which no handler sees.
 */
public final class SendQueue extends SubmissionQueue {
    private final OrderedLedger sends = (OrderedLedger) ledger;

    // Copies of two limits, which spare a post the fetch of another object.
    private final int maxMessage = limits.message();
    private final int maxInline = limits.inlineMessage();

    // The rest is under the guard.
    /** Where a request that is posted singly is staged. */
    private final SendList single = new SendList(this, 0);

    /** The position in the ledger up to which the device has the requests. Those after it have been added. */
    private long submitted;

    /** The stencil that was last used. No other has a run that has not ended. */
    private @Nullable Stencil stencil;

    /** How many of the device's last requests are unsignalled. */
    private int unsignalled;

    private int maxUnsignalled = limits.depth() / 2;

    public SendQueue(
            Object owner, Object domain, NativeQueue target, Poller poller, Consumer<SubmissionQueue> prepareToPost) {
        super(owner, domain, target, poller, prepareToPost);
    }

    /** Checks a range of a request with this header, and returns its address. */
    public long locate(long header, Registration region, long offset, int length) {
        return SendList.locate(header, region, offset, length, maxInline, maxMessage, limits);
    }

    /** The most bytes in a request with this header. */
    public int maxLength(long header) {
        return Requests.isInline(header) ? maxInline : maxMessage;
    }

    /**
     * Gets ready to {@link #add} requests that have this header and name {@code region}. Closing that then waits for
     * all that are in the queue.
     */
    public Stencil prepare(long header, Registration region, long remoteKey) {
        return guarded(() -> {
            requireOpen();
            region.requireLentTo(domain);
            writer.admit(limits.depth());
            sends.noteForGood(region);
            return writer.stencil(header, remoteKey);
        });
    }

    /**
     * Writes an unsignalled request whose ranges have been checked, unless the queue is full. While a stencil's run
     * lasts the queue is ready and the region is open, so only room is left to check.
     */
    public boolean add(
            Stencil shape, long id, Registration region, long address, int length, long remoteAddress, int immediate) {
        // Some processors hold a load back until the addresses of all earlier stores are known. So what leads to the
        // address of a store is loaded before the first of them.
        OrderedLedger ledger = sends;
        long[] entries = ledger.entries;
        Latch latch = enter();
        try {
            long position = ledger.head;
            if (position - ledger.tail < ledger.depth && shape.takes(position, length)) {
                shape.write(position, address, Requests.pair(length, region.localKey), remoteAddress, immediate);
                entries[(2 * (int) position + 1) & (entries.length - 1)] = shape.header;
                entries[(2 * (int) position) & (entries.length - 1)] = id;
                try {
                    Ledger.HEAD.setRelease(ledger, position + 1);
                } catch (Throwable thrown) {
                    // The writer has the request, so the ledger must.
                    ledger.head = position + 1;
                    throw thrown;
                }
                latch.exit();
                return true;
            }
            latch.exit();
        } catch (Throwable thrown) {
            latch.held = FREE;
            throw thrown;
        }
        return addConsecutive(shape, id, region, address, length, remoteAddress, immediate, 1) == 1;
    }

    /**
     * The same for up to {@code most}, whose ids count up and whose ranges follow one another. Returns how many fit.
     */
    public int addConsecutive(
            Stencil shape,
            long firstId,
            Registration region,
            long address,
            int length,
            long remoteAddress,
            int immediate,
            int most) {
        Latch latch = enterToPost();
        try {
            requireReady();
            region.requireLentTo(domain);
            long first = sends.head;
            int count = (int) Math.min(most, sends.depth - (first - sends.tail));
            long range = Requests.pair(length, region.localKey);
            for (int done = 0; done < count; ) {
                long offset = (long) done * length;
                done += addRun(
                        shape,
                        firstId + done,
                        address + offset,
                        range,
                        remoteAddress + offset,
                        immediate,
                        count - done);
            }
            latch.exit();
            return count;
        } catch (Throwable thrown) {
            latch.held = FREE;
            throw thrown;
        }
    }

    /** Adds as many as the stencil can write in one run, or else one without it. Returns how many. */
    private int addRun(Stencil shape, long id, long address, long range, long remoteAddress, int immediate, int most) {
        long first = sends.head;
        int length = Requests.upper(range);
        if (!shape.takes(first, length)) {
            endRun();
            stencil = shape;
            shape.begin(first, sends.tag, length);
        }
        if (!shape.takes(first, length)) {
            endRun();
            write(id, shape.header | Requests.pair(immediate, 0), address, range, remoteAddress, shape.remoteKey);
            return 1;
        }
        int count = (int) Math.min(most, shape.end - first);
        sends.enterSends(first, id, shape.header, count);
        try {
            if (count == 1) {
                shape.write(first, address, range, remoteAddress, immediate);
            } else {
                shape.writeConsecutive(first, address, range, remoteAddress, count);
            }
        } catch (Throwable thrown) {
            sends.head = first;
            throw thrown;
        }
        return count;
    }

    @Override
    void endRun() {
        Stencil last = stencil;
        if (last != null && last.end != 0) {
            last.catchUp(sends.head);
            last.end = 0;
        }
    }

    /** Writes a request with no stencil. */
    private void write(long callersId, long header, long address, long range, long remoteAddress, long remoteKey) {
        long position = sends.head;
        long id = Requests.sendId(RequestId.of((int) position, sends.tag), header);
        sends.enterSend(position, callersId, header);
        try {
            writer.write(id, header, address, range, remoteAddress, remoteKey);
        } catch (Throwable thrown) {
            sends.head = position;
            throw thrown;
        }
    }

    /** Gives the device what has been added. With {@code reportLast}, a handler hears of the last request's end. */
    public void submit(boolean reportLast) {
        Latch latch = enterToPost();
        try {
            requireReady();
            if (sends.head != submitted) {
                submitAdded(reportLast);
            }
            latch.exit();
        } catch (Throwable thrown) {
            latch.held = FREE;
            throw thrown;
        }
    }

    private void submitAdded(boolean reportLast) {
        long head = sends.head;
        Stencil last = stencil;
        if (last != null && last.end != 0) {
            last.catchUp(head);
        }
        int run = unsignalled + (int) (head - submitted);
        if (reportLast || run > maxUnsignalled) {
            writer.signalLast(sends.amendLastSend(reportLast));
            run = 0;
        }
        submitWritten(head, run);
    }

    /** After an {@link Error} the requests up to {@code head} either all wait still, or none does. */
    private void submitWritten(long head, int unsignalledAfter) {
        int count = (int) (head - submitted);
        int result;
        writer.accepted = 0;
        try {
            result = writer.submit(count);
        } catch (Throwable thrown) {
            if (writer.accepted != 0) {
                writer.written = writer.submitted;
                submitted += writer.accepted;
                sends.head = submitted;
                unsignalled = maxUnsignalled;
            }
            throw thrown;
        }
        if (result != 0) {
            submitted += writer.accepted;
            sends.head = submitted;
            unsignalled = maxUnsignalled;
            throw refused(count, result);
        }
        submitted = head;
        unsignalled = unsignalledAfter;
    }

    /** {@code header} is from {@link SendList#header}. */
    public void postSend(long id, long header, Registration region, long offset, int length) {
        Latch latch = enterToPost();
        try {
            beginPost();
            postInPlace(id, header, region, offset, length, 0, 0);
            latch.exit();
        } catch (Throwable thrown) {
            latch.held = FREE;
            throw thrown;
        }
    }

    public void postRdma(
            long id,
            long header,
            Registration region,
            long offset,
            int length,
            RemoteBuffer remote,
            long remoteOffset) {
        Latch latch = enterToPost();
        try {
            beginPost();
            long remoteAddress = SendList.locate(remote, remoteOffset, length);
            postInPlace(id, header, region, offset, length, remoteAddress, Integer.toUnsignedLong(remote.key()));
            latch.exit();
        } catch (Throwable thrown) {
            latch.held = FREE;
            throw thrown;
        }
    }

    private void postInPlace(
            long id, long given, Registration region, long offset, int length, long remoteAddress, long remoteKey) {
        long address = locate(given, region, offset, length);
        region.requireLentTo(domain);
        requireRoom(1);
        sends.note(region, 0, 1);
        int run = RequestId.isSignalled(given) ? 0 : unsignalled + 1;
        boolean forced = run != 0 && run > maxUnsignalled;
        long header = forced ? Requests.withSignal(given) : given;
        long before = submitted;
        write(id, header, address, Requests.pair(length, region.localKey), remoteAddress, remoteKey);
        try {
            submitWritten(before + 1, forced ? 0 : run);
        } catch (Throwable thrown) {
            // Nobody will come back to submit it.
            writer.written = writer.submitted;
            sends.head = submitted;
            throw thrown;
        }
    }

    public void postAtomic(
            long id,
            long header,
            Registration result,
            long offset,
            RemoteBuffer remote,
            long remoteOffset,
            long operand,
            long swap) {
        Latch latch = enterToPost();
        try {
            beginPost();
            single.stageAtomic(0, id, header, result, offset, remote, remoteOffset, operand, swap);
            postSingle(single, result, null);
            latch.exit();
        } catch (Throwable thrown) {
            latch.held = FREE;
            throw thrown;
        }
    }

    public void postDatagram(long id, long header, Registration region, long offset, int length, Recipient to) {
        Latch latch = enterToPost();
        try {
            beginPost();
            single.stageDatagram(0, id, header, region, offset, length, to);
            postSingle(single, region, to.loan());
            latch.exit();
        } catch (Throwable thrown) {
            latch.held = FREE;
            throw thrown;
        }
    }

    /** {@code sizes} are those of a segment and of the header, as a {@link Requests#pair}. */
    public void postSegmented(long id, long header, Registration region, long offset, int length, long sizes) {
        Latch latch = enterToPost();
        try {
            beginPost();
            single.stageSegmented(0, id, header, region, offset, length, sizes);
            postSingle(single, region, null);
            latch.exit();
        } catch (Throwable thrown) {
            latch.held = FREE;
            throw thrown;
        }
    }

    /** Posts an atomic write or a flush, which names no local memory. */
    public void postRemote(long id, long header, RemoteBuffer remote, long offset, long length, long operand) {
        Latch latch = enterToPost();
        try {
            beginPost();
            single.stageRemote(id, header, remote, offset, length, operand);
            requireRoom(1);
            submit(single);
            latch.exit();
        } catch (Throwable thrown) {
            latch.held = FREE;
            throw thrown;
        }
    }

    /** Runs {@code action} under the guard, once the queue takes posts. It may bind or invalidate a window. */
    public <T> T whileReady(Supplier<T> action) {
        prepareIfRefusing();
        return guarded(() -> {
            beginPost();
            return action.get();
        });
    }

    /** Within {@link #whileReady}: for the request that is about to be posted. */
    public Receipt nextReceipt() {
        return new Receipt(ledger);
    }

    /** Within {@link #whileReady}: binds the {@code ibv_mw} at {@code handle} to a range that has been checked. */
    public void postBind(
            long id, Loan window, long handle, int key, Registration region, long address, long length, int rights) {
        single.stageBind(id, handle, key, region, address, length, rights);
        postSingle(single, region, window);
    }

    /** Within {@link #whileReady}. */
    public void postInvalidate(long id, Loan window, int key) {
        single.stageLocal(id, Opcode.INVALIDATE, key);
        postSingle(single, window, null);
    }

    /** What has been added goes first, so that requests reach the device in the order of the calls. */
    @Override
    void beginPost() {
        requireReady();
        if (stencil != null) {
            endRun();
            if (sends.head != submitted) {
                submitAdded(false);
            }
        }
    }

    @Override
    void submit(RequestList requests) {
        SendList list = (SendList) requests;
        int run = list.unsignalledRun(unsignalled);
        if (run > maxUnsignalled) {
            list.signalLast();
            run = 0;
        }
        try {
            super.submit(list);
        } catch (Throwable thrown) {
            // The device may have a part of the list, which ends with no signal.
            unsignalled = maxUnsignalled;
            throw thrown;
        } finally {
            submitted = sends.head;
        }
        unsignalled = run;
    }

    /** From now on it signals often enough that such a batch can always come to fit. */
    @Override
    void admit(int batchCapacity) {
        if (unsignalled > limits.depth() - batchCapacity) {
            throw new IllegalStateException("A batch of " + batchCapacity + " might never fit behind the " + unsignalled
                    + " unsignalled requests of " + owner + ". Post a signalled request first.");
        }
        writer.admit(batchCapacity);
        maxUnsignalled = Math.min(maxUnsignalled, limits.depth() - batchCapacity);
    }

    @Override
    public void flush() {
        super.flush();
        locked(() -> {
            writer.written = writer.submitted;
            submitted = sends.head;
            unsignalled = 0;
        });
    }
}
