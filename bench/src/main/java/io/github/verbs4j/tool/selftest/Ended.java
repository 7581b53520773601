package io.github.verbs4j.tool.selftest;

import io.github.verbs4j.Completion;
import io.github.verbs4j.CompletionStatus;
import io.github.verbs4j.Operation;
import java.util.OptionalInt;

/** The fields of a completion that are the same in every run of a check. */
public record Ended(long id, Operation operation, CompletionStatus status, int bytes, OptionalInt immediate) {
    static Ended of(Completion completion) {
        boolean success = completion.isSuccess();
        return new Ended(
                completion.id(),
                completion.operation(),
                completion.status(),
                success && hasLength(completion.operation()) ? completion.byteCount() : 0,
                success && completion.hasImmediate() ? OptionalInt.of(completion.immediate()) : OptionalInt.empty());
    }

    private static boolean hasLength(Operation operation) {
        return operation == Operation.RECEIVE || operation == Operation.READ;
    }
}
