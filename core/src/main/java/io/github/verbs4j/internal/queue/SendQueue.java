package io.github.verbs4j.internal.queue;

import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.internal.memory.Loan;
import io.github.verbs4j.internal.memory.Registration;
import io.github.verbs4j.internal.path.NativeQueue;
import io.github.verbs4j.internal.path.Opcode;
import io.github.verbs4j.internal.path.RequestId;
import io.github.verbs4j.internal.path.Requests;
import io.github.verbs4j.internal.support.Latch;
import java.util.function.Consumer;
import java.util.function.Supplier;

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

    /** How many of the ledger's last requests have been added and not submitted. */
    private int pending;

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

    /** Gets ready to {@link #add} requests that name {@code region}. Closing that then waits for all that are there. */
    public void prepareToAdd(Registration region) {
        locked(() -> {
            requireOpen();
            region.requireLentTo(domain);
            writer.admit(limits.depth());
            sends.noteForGood(region);
        });
    }

    /** Writes an unsignalled request whose ranges have been checked, unless the queue is full. */
    public boolean add(
            long id, long header, Registration region, long address, int length, long remoteAddress, long remoteKey) {
        Latch latch = enterToPost();
        try {
            requireReady();
            region.requireLentTo(domain);
            boolean fits = sends.makeRoom(1);
            if (fits) {
                write(id, header, address, Requests.pair(length, region.localKey), remoteAddress, remoteKey);
            }
            latch.exit();
            return fits;
        } catch (Throwable thrown) {
            latch.held = FREE;
            throw thrown;
        }
    }

    private void write(long callersId, long header, long address, long range, long remoteAddress, long remoteKey) {
        long before = sends.head;
        long id = sends.enterSend(callersId, header);
        try {
            writer.write(id, header, address, range, remoteAddress, remoteKey);
        } catch (Throwable thrown) {
            sends.head = before;
            throw thrown;
        }
        pending++;
    }

    /** Gives the device what has been added. With {@code reportLast}, a handler hears of the last request's end. */
    public void submit(boolean reportLast) {
        Latch latch = enterToPost();
        try {
            requireReady();
            if (pending != 0) {
                submitAdded(reportLast);
            }
            latch.exit();
        } catch (Throwable thrown) {
            latch.held = FREE;
            throw thrown;
        }
    }

    private void submitAdded(boolean reportLast) {
        int run = unsignalled + pending;
        if (reportLast || run > maxUnsignalled) {
            writer.signalLast(sends.amendLastSend(reportLast));
            run = 0;
        }
        submitPending(run);
    }

    /** After an {@link Error} the requests are either all pending still, or none is. */
    private void submitPending(int unsignalledAfter) {
        int count = pending;
        long before = sends.head - count;
        int result;
        writer.accepted = 0;
        try {
            result = writer.submit(count);
        } catch (Throwable thrown) {
            if (writer.accepted != 0) {
                writer.written = writer.submitted;
                sends.head = before + writer.accepted;
                pending = 0;
                unsignalled = maxUnsignalled;
            }
            throw thrown;
        }
        pending = 0;
        unsignalled = unsignalledAfter;
        if (result != 0) {
            sends.head = before + writer.accepted;
            unsignalled = maxUnsignalled;
            throw refused(count, result);
        }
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
        long before = sends.head;
        write(id, header, address, Requests.pair(length, region.localKey), remoteAddress, remoteKey);
        try {
            submitPending(forced ? 0 : run);
        } catch (Throwable thrown) {
            // Nobody will come back to submit it.
            if (pending != 0) {
                writer.written = writer.submitted;
                sends.head = before;
                pending = 0;
            }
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
        if (pending != 0) {
            submitAdded(false);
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
            pending = 0;
            unsignalled = 0;
        });
    }
}
