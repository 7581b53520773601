package io.github.verbs4j.tool.perftest;

import io.github.verbs4j.tool.cli.BadUsage;
import io.github.verbs4j.tool.measure.Benchmark;
import io.github.verbs4j.tool.measure.Service;
import io.github.verbs4j.tool.measure.Verb;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.ParseResult;

/** Flags that mean nothing to a run. Those that perftest passes over get a warning, and those it refuses an error. */
final class IdleFlags {
    private IdleFlags() {}

    /** Takes the flags that do not apply out of a test's help and completion. */
    static void withdraw(CommandSpec command, Benchmark benchmark) {
        for (OptionSpec option : List.copyOf(command.options())) {
            if (!applies(option.shortestName(), benchmark)) {
                command.remove(option);
                command.addOption(option.toBuilder().hidden(true).build());
            }
        }
    }

    /** Gives each idle flag its default again, so that nothing else need know of it. */
    static void drop(ParseResult parsed, Benchmark benchmark, Consumer<String> warn) {
        for (OptionSpec option : parsed.matchedOptionsSet()) {
            String flag = option.shortestName();
            BadUsage.unless(
                    !option.hidden() || isTolerated(option), flag + " does not apply to " + benchmark.command() + ".");
            Optional<String> why = option.hidden() ? Optional.of("on " + benchmark.command()) : overruled(flag, parsed);
            if (why.isPresent()) {
                warn.accept(flag + " has no effect " + why.get() + ".");
                option.setValue(option.initialValue());
            }
        }
    }

    private static boolean applies(String flag, Benchmark benchmark) {
        Verb verb = benchmark.verb();
        return switch (flag) {
            case "-q", "-b", "-l", "-Q", "--report_gbits" -> !benchmark.isLatency();
            case "-H", "-U" -> benchmark.isLatency();
            case "-r", "--use-srq" -> verb == Verb.SEND;
            case "-o" -> verb.fetches();
            case "-I" -> !verb.fetches();
            case "-A" -> verb == Verb.ATOMIC;
            case "-a" -> verb != Verb.ATOMIC;
            case "-e" -> benchmark != Benchmark.WRITE_LAT;
            default -> true;
        };
    }

    /** Whether perftest runs a test with this flag although it does not apply. */
    private static boolean isTolerated(OptionSpec option) {
        return switch (option.shortestName()) {
            case "-Q", "--report_gbits" -> true;
            case "-l", "-r" -> option.<Integer>getValue() == 1;
            default -> false;
        };
    }

    private static Optional<String> overruled(String flag, ParseResult parsed) {
        return switch (flag) {
            case "-s" -> given(parsed, "-a", "which measures every size");
            case "-n" -> given(parsed, "-D", "which sets the length of the run");
            case "-H", "-U" -> given(parsed, "-D", "which keeps no samples");
            case "-x" -> given(parsed, "-R", "where the server's address chooses the GID");
            case "-m" ->
                given(parsed, "-R", "where the route chooses the MTU")
                        .filter(_ -> parsed.matchedOptionValue("-c", Service.RC) != Service.UD);
            default -> Optional.empty();
        };
    }

    private static Optional<String> given(ParseResult parsed, String flag, String effect) {
        return parsed.hasMatchedOption(flag) ? Optional.of("with " + flag + ", " + effect) : Optional.empty();
    }
}
