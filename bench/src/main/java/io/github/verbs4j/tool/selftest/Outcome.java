package io.github.verbs4j.tool.selftest;

import java.util.List;

/**
 * How a check ended.
 *
 * @param detail what worked or what did not, with no addresses
 * @param completions every completion that it took, in order
 */
public record Outcome(String check, Status status, String detail, List<Ended> completions) {
    public enum Status {
        PASSED,
        FAILED,
        NOT_OFFERED
    }
}
