package io.github.verbs4j;

/** Takes completions as they are polled. It runs under no lock, so it may post, close or throw. */
@FunctionalInterface
public interface CompletionHandler {
    /** Takes one completion, which is valid only until this returns. */
    void onCompletion(Completion completion);
}
