package io.github.verbs4j.internal.provider.efa;

import static io.github.verbs4j.bindings.generated.Constants.IBV_WC_REM_ACCESS_ERR;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WC_REM_OP_ERR;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WC_RETRY_EXC_ERR;

import io.github.verbs4j.bindings.InlineVerbs;
import io.github.verbs4j.bindings.generated.ibv_context_ops;
import io.github.verbs4j.internal.path.CompletionSource;
import io.github.verbs4j.internal.path.Completions;
import io.github.verbs4j.internal.path.NativeQueue;
import io.github.verbs4j.internal.path.RequestWriter;
import io.github.verbs4j.internal.support.Errno;

/** Polls libefa, and gives each failure the status that other devices give it. It also makes EFA's own writers. */
final class EfaSource extends LayeredSource {
    // The device's own codes, which are the vendor's errors of its completions.
    private static final int BAD_REMOTE_KEY = 7;
    private static final int BAD_DESTINATION = 9;
    private static final int UNRESPONSIVE = 13;
    private static final int UNKNOWN_PEER = 14;
    private static final int UNREACHABLE = 15;

    private static final int REMOTE_ACCESS_ERROR = IBV_WC_REM_ACCESS_ERR();
    private static final int REMOTE_OPERATION_ERROR = IBV_WC_REM_OP_ERR();
    private static final int RETRY_EXCEEDED = IBV_WC_RETRY_EXC_ERR();
    private static final int MET_STALE_ENTRY = -Errno.EINVAL.value();

    private final long context;

    EfaSource(CompletionSource libefa, long context) {
        super(libefa);
        this.context = context;
    }

    @Override
    public int poll(Completions into, int limit) {
        int start = into.filled;
        int result;
        // libefa fails on a completion of a queue pair that has been closed. It has then passed over that one.
        do {
            result = below.poll(into, limit);
        } while (result == MET_STALE_ENTRY);
        long[] words = into.words;
        for (int at = start; at != into.filled; at += Completions.PLAIN_WORDS) {
            int status = (int) words[at + Completions.STATUS];
            if (status != Completions.SUCCESS) {
                words[at + Completions.STATUS] = switch ((int) words[at + Completions.BYTES]) {
                    case BAD_REMOTE_KEY -> REMOTE_ACCESS_ERROR;
                    case UNKNOWN_PEER -> REMOTE_OPERATION_ERROR;
                    case BAD_DESTINATION, UNRESPONSIVE, UNREACHABLE -> RETRY_EXCEEDED;
                    default -> status;
                };
            }
        }
        return result;
    }

    /** libefa 44 does not look at a ring that no queue uses, so a closed queue's completions take room there. */
    @Override
    public boolean hasStaleEntriesFor(NativeQueue queue) {
        return true;
    }

    @Override
    public RequestWriter writerFor(NativeQueue queue) {
        return switch (queue.kind()) {
            case SRD_SENDS -> new SrdWriter(queue, InlineVerbs.operation(context, ibv_context_ops.post_send$offset()));
            case RECEIVES, SRD_RECEIVES ->
                new EfaReceiveChain(queue, InlineVerbs.operation(context, ibv_context_ops.post_recv$offset()));
            default -> below.writerFor(queue);
        };
    }
}
