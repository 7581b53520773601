package io.github.verbs4j.internal.provider.verbs;

import io.github.verbs4j.bindings.Memory;
import io.github.verbs4j.bindings.SendFunctions;
import io.github.verbs4j.internal.path.NativeQueue;
import io.github.verbs4j.internal.path.Opcode;
import io.github.verbs4j.internal.path.Provider;
import io.github.verbs4j.internal.path.RequestId;
import io.github.verbs4j.internal.path.Requests;
import java.lang.foreign.MemorySegment;

/** Also posts atomic writes and flushes, one at a time, through {@code ibv_wr_*}: no {@code ibv_send_wr} holds them. */
final class FunctionChain extends SendChain {
    private final SendFunctions functions;

    FunctionChain(NativeQueue target, MemorySegment function, Provider provider) {
        super(target, function, provider);
        functions = new SendFunctions(target.handle());
    }

    @Override
    public int submit(int count) {
        functions.recover();
        return super.submit(count);
    }

    @Override
    public int post(Requests requests, long firstId) {
        long[] words = requests.words;
        long header = words[Requests.HEADER];
        int opcode = RequestId.opcode(header);
        if (opcode != Opcode.ATOMIC_WRITE && opcode != Opcode.FLUSH) {
            functions.recover();
            return super.post(requests, firstId);
        }
        int key = (int) words[Requests.REMOTE_KEY];
        long address = words[Requests.REMOTE_ADDRESS];
        long operand = words[Requests.OPERAND];
        functions.start();
        functions.next(Requests.sendId(firstId, header), Requests.flags(header));
        if (opcode == Opcode.FLUSH) {
            functions.flush(key, address, operand, Requests.upper(header));
        } else {
            // The first work request is idle, so its id can hold the value that the provider wants a pointer to.
            Memory.putLong(first, ID, operand);
            functions.atomicWrite(key, address, first + ID);
        }
        int result = functions.complete();
        accepted = result == 0 ? 1 : 0;
        return result;
    }
}
