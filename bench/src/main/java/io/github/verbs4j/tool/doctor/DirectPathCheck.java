package io.github.verbs4j.tool.doctor;

import io.github.verbs4j.Context;
import io.github.verbs4j.DataPath;
import io.github.verbs4j.Port;
import io.github.verbs4j.tool.selftest.Outcome;
import io.github.verbs4j.tool.selftest.Selftest;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** Tells whether to turn the direct path on, by moving the same checked data over it and over the verbs path. */
final class DirectPathCheck {
    private static final String NAME = "direct path";
    private static final Duration PATIENCE = Duration.ofSeconds(2);
    private static final Duration LIMIT = Duration.ofSeconds(15);

    private DirectPathCheck() {}

    static Finding of(Context context, Port port) throws InterruptedException {
        Optional<String> obstacle = DataPath.DIRECT.whyUnavailable(context);
        if (obstacle.isPresent()) {
            return Finding.ok(NAME, "not offered. " + obstacle.get());
        }
        return judge(port.toString(), new Selftest(context.device(), port.number(), PATIENCE, LIMIT).compareQuietly());
    }

    /** A failure is only a warning, since the verbs path is the default. */
    static Finding judge(String port, List<Outcome> outcomes) {
        for (Outcome outcome : outcomes) {
            if (outcome.status() == Outcome.Status.FAILED) {
                return Finding.warning(
                        NAME,
                        port + " failed " + outcome.check() + " on the "
                                + outcome.path().name().toLowerCase(Locale.ROOT) + " path: " + outcome.detail(),
                        "Do not turn the direct path on. Please file the report of `verbs4j selftest --json`.");
            }
        }
        List<Outcome> passed = outcomes.stream()
                .filter(outcome -> outcome.path() == DataPath.DIRECT && outcome.status() == Outcome.Status.PASSED)
                .toList();
        return Finding.ok(
                NAME,
                port + " gave the same data and completions on both paths in " + passed.size()
                        + " checks; -Dverbs4j.dataPath=direct turns it on");
    }
}
