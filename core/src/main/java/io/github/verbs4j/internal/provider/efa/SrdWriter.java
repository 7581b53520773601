package io.github.verbs4j.internal.provider.efa;

import io.github.verbs4j.bindings.Memory;
import io.github.verbs4j.bindings.SendFunctions;
import io.github.verbs4j.bindings.generated.ibv_send_wr;
import io.github.verbs4j.internal.path.NativeQueue;
import io.github.verbs4j.internal.path.Opcode;
import io.github.verbs4j.internal.path.RequestId;
import io.github.verbs4j.internal.path.Requests;
import io.github.verbs4j.internal.provider.verbs.Chain;
import java.lang.foreign.MemorySegment;

/**
 * Posts to an SRD queue pair. A run of sends takes one call of {@code ibv_post_send}. An {@code ibv_send_wr} has room
 * for a destination or for a remote address but not for both, so reads and writes go through {@code ibv_wr_*}.
 */
final class SrdWriter extends Chain {
    private static final long SIZE = ibv_send_wr.sizeof();
    private static final long FLAGS = ibv_send_wr.send_flags$offset();
    private static final long UD = ibv_send_wr.wr$offset() + ibv_send_wr.wr.ud$offset();
    private static final long ADDRESS_HANDLE = UD + ibv_send_wr.wr.ud.ah$offset();
    private static final long RECIPIENT = UD + ibv_send_wr.wr.ud.remote_qpn$offset();

    private final SendFunctions functions;

    SrdWriter(NativeQueue target, MemorySegment postSend) {
        super(target, postSend, SIZE);
        functions = new SendFunctions(target.handle());
    }

    @Override
    public int post(Requests requests, long firstId) {
        functions.recover();
        int result = 0;
        while (result == 0 && accepted < requests.count) {
            result = isSend(requests, accepted) ? postSends(requests) : postTransfers(requests);
        }
        return result;
    }

    private static boolean isSend(Requests requests, int index) {
        return Opcode.isSend(RequestId.opcode(requests.words[index * Requests.SRD_WORDS + Requests.HEADER]));
    }

    /** Posts the run of sends that comes next. */
    private int postSends(Requests requests) {
        long[] words = requests.words;
        int before = accepted;
        int index = before;
        long request = first - stride;
        for (; index < requests.count && isSend(requests, index); index++) {
            int at = index * Requests.SRD_WORDS;
            request += stride;
            int entries = writeEntry(request, SIZE, words[at + Requests.ADDRESS], words[at + Requests.RANGE]);
            if (requests.scattered && requests.extraCount(index) > 0) {
                // EFA gathers from two ranges at most.
                entries += writeEntry(
                        request, SIZE + ENTRY_SIZE, requests.extraAddress(index, 0), requests.extraRange(index, 0));
            }
            setSend(
                    request,
                    words[at + Requests.SRD_ID],
                    words[at + Requests.HEADER],
                    entries,
                    words[at + Requests.SRD_ADDRESS_HANDLE],
                    words[at + Requests.SRD_RECIPIENT]);
        }
        accepted = 0;
        try {
            return submit(index - before, request);
        } finally {
            accepted += before;
        }
    }

    @Override
    public int postConsecutive(Requests staged, long[] ids, int count) {
        functions.recover();
        long[] words = staged.words;
        long header = words[Requests.HEADER];
        long range = words[Requests.RANGE];
        long addressHandle = words[Requests.SRD_ADDRESS_HANDLE];
        long recipient = words[Requests.SRD_RECIPIENT];
        long address = words[Requests.ADDRESS];
        long step = stride;
        long request = first - step;
        for (int i = 0; i != count; i++, address += Requests.upper(range)) {
            request += step;
            setSend(request, ids[i], header, writeEntry(request, SIZE, address, range), addressHandle, recipient);
        }
        return submit(count, request);
    }

    /** Neighbouring fields of an {@code ibv_send_wr} go as one word. */
    private static void setSend(long request, long id, long header, int entries, long addressHandle, long recipient) {
        Memory.putLong(request, ID, id);
        Memory.putLong(request, ENTRY_COUNT, Requests.pair(RequestId.opcode(header), entries));
        Memory.putLong(request, FLAGS, Requests.pair(Requests.upper(header), Requests.flags(header)));
        Memory.putLong(request, ADDRESS_HANDLE, addressHandle);
        Memory.putLong(request, RECIPIENT, recipient);
    }

    /** Posts the run of reads and writes that comes next. */
    private int postTransfers(Requests requests) {
        int index = accepted;
        try {
            functions.start();
            for (; index < requests.count && !isSend(requests, index); index++) {
                addTransfer(requests.words, index * Requests.SRD_WORDS);
            }
            int result = functions.complete();
            accepted = result == 0 ? index : accepted;
            return result;
        } catch (Error cutShort) {
            // A poll takes the same lock, so it must not stay held until the next post.
            functions.recover();
            throw cutShort;
        }
    }

    private void addTransfer(long[] words, int at) {
        long header = words[at + Requests.HEADER];
        int key = (int) words[at + Requests.REMOTE_KEY];
        long address = words[at + Requests.REMOTE_ADDRESS];
        functions.next(words[at + Requests.SRD_ID], Requests.SIGNALED);
        switch (RequestId.opcode(header)) {
            case Opcode.READ -> functions.read(key, address);
            case Opcode.WRITE -> functions.write(key, address);
            default -> functions.writeWithImmediate(key, address, Requests.upper(header));
        }
        long range = words[at + Requests.RANGE];
        long recipient = words[at + Requests.SRD_RECIPIENT];
        functions.setRange((int) range, words[at + Requests.ADDRESS], Requests.upper(range));
        functions.setDestination(words[at + Requests.SRD_ADDRESS_HANDLE], (int) recipient, Requests.upper(recipient));
    }
}
