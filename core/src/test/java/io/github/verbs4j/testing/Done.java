package io.github.verbs4j.testing;

import io.github.verbs4j.Completion;
import io.github.verbs4j.CompletionStatus;
import io.github.verbs4j.Operation;
import io.github.verbs4j.RequestQueue;

/** A copy of a completion. */
public record Done(
        long id,
        CompletionStatus status,
        Operation operation,
        RequestQueue queue,
        int byteCount,
        Integer immediate,
        int sourceQueuePair) {
    public static Done of(Completion completion) {
        return new Done(
                completion.id(),
                completion.status(),
                completion.operation(),
                completion.queue(),
                completion.byteCount(),
                completion.hasImmediate() ? completion.immediate() : null,
                completion.sourceQueuePair());
    }
}
