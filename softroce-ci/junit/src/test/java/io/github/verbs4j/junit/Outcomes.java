package io.github.verbs4j.junit;

import static org.junit.platform.engine.discovery.DiscoverySelectors.selectClass;

import java.util.Map;
import java.util.TreeMap;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.reporting.ReportEntry;
import org.junit.platform.testkit.engine.EngineTestKit;
import org.junit.platform.testkit.engine.Event;

/** Runs a class of tests as a user's build would. */
final class Outcomes {
    static final String PASSED = "SUCCESSFUL";

    private Outcomes() {}

    /** By display name: each test, and each container that did not pass, with its reason and its report entries. */
    static Map<String, String> of(Class<?> tests, Map<String, String> configuration) {
        Map<String, String> outcomes = new TreeMap<>();
        for (Event event : EngineTestKit.engine("junit-jupiter")
                .selectors(selectClass(tests))
                .configurationParameters(configuration)
                .execute()
                .allEvents()
                .list()) {
            String outcome = switch (event.getPayload().orElse(null)) {
                case String reason -> "SKIPPED " + reason;
                case ReportEntry entry -> entry.getKeyValuePairs() + " ";
                case TestExecutionResult result ->
                    result.getStatus()
                            + result.getThrowable()
                                    .map(thrown -> " " + thrown.getMessage())
                                    .orElse("");
                case null, default -> "";
            };
            if (!outcome.isEmpty() && (event.getTestDescriptor().isTest() || !outcome.equals(PASSED))) {
                outcomes.merge(
                        event.getTestDescriptor().getDisplayName().replaceFirst("\\(.*|.*\\$", ""),
                        outcome,
                        String::concat);
            }
        }
        return outcomes;
    }
}
