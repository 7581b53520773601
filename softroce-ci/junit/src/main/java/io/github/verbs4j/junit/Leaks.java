package io.github.verbs4j.junit;

import java.util.List;
import org.junit.jupiter.api.extension.ExtensionContext;

/** What becomes of a test that leaves something open. */
final class Leaks {
    private Leaks() {}

    /** A test that was cut short had no chance to tidy up, and its own failure is the news. */
    static boolean matter(ExtensionContext test) {
        return test.getExecutionException().isEmpty();
    }

    static boolean fail(ExtensionContext test) {
        return RdmaExtension.settings(test).failOnLeak();
    }

    static void report(List<String> leaks, boolean failing, ExtensionContext test) {
        if (leaks.isEmpty()) {
            return;
        }
        if (failing) {
            throw new AssertionError(test.getDisplayName() + " left open:\n  " + String.join("\n  ", leaks)
                    + "\nClose what a test makes, or use @WithRdma(failOnLeak = false).");
        }
        test.publishReportEntry("verbs4j.leaks", String.join("; ", leaks));
    }
}
