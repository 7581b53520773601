package io.github.verbs4j.tool.selftest;

import io.github.verbs4j.DataPath;
import java.util.List;

/**
 * How a check ended.
 *
 * @param detail what worked or what did not, with no addresses
 * @param completions every completion that it took, in order
 */
public record Outcome(String check, DataPath path, Status status, String detail, List<Ended> completions) {
    public enum Status {
        PASSED,
        FAILED,
        NOT_OFFERED
    }

    /** This, or a failure if both passed and their completions differ. */
    Outcome comparedWith(Outcome verbs) {
        if (status != Status.PASSED || verbs.status != Status.PASSED || completions.equals(verbs.completions)) {
            return this;
        }
        int at = 0;
        while (describe(at).equals(verbs.describe(at))) {
            at++;
        }
        return new Outcome(
                check,
                path,
                Status.FAILED,
                "completion " + at + " is " + describe(at) + ", but on the verbs path " + verbs.describe(at),
                completions);
    }

    private String describe(int index) {
        return index < completions.size() ? completions.get(index).toString() : "missing";
    }
}
