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
            // With immediate data, writes need receives as sends do.
            boolean applies = applies(flag, benchmark)
                    || (parsed.hasMatchedOption("--write_with_imm")
                            && List.of("-r", "--use-srq").contains(flag));
            BadUsage.unless(applies || isTolerated(option), flag + " does not apply to " + benchmark.command() + ".");
            Optional<String> why = applies ? overruled(flag, parsed) : Optional.of("on " + benchmark.command());
            if (why.isPresent()) {
                warn.accept(flag + " has no effect " + why.get() + ".");
                option.setValue(option.initialValue());
            }
        }
    }

    private static boolean applies(String flag, Benchmark benchmark) {
        Verb verb = benchmark.verb();
        boolean traffic = benchmark != Benchmark.RAW_ETHERNET_FS_RATE;
        return switch (flag) {
            case "-q",
                    "-b",
                    "-l",
                    "-Q",
                    "-N",
                    "-w",
                    "-y",
                    "--report_gbits",
                    "--report-both",
                    "--run_infinitely",
                    "--recv_post_list" -> !benchmark.isLatency();
            case "--reversed" -> !benchmark.isLatency() && !benchmark.isRaw();
            case "--rate_limit", "--rate_units", "--rate_limit_type", "--burst_size", "--typical_pkt_size" ->
                benchmark.streams();
            case "--latency_gap" -> !benchmark.streams() && traffic;
            case "--reply_every" -> benchmark == Benchmark.RAW_ETHERNET_BURST_LAT;
            case "--perform_warm_up" -> !benchmark.isLatency() && verb != Verb.SEND;
            case "--write_with_imm" -> verb == Verb.WRITE;
            case "-H", "-U" -> benchmark.isLatency();
            case "-D", "-f", "--cpu_util" -> traffic && benchmark != Benchmark.RAW_ETHERNET_BURST_LAT;
            case "--flows", "--flows_burst" -> traffic;
            case "-r", "--use-srq" -> verb == Verb.SEND;
            case "-g", "-M" -> verb == Verb.SEND && !benchmark.isRaw();
            case "-c", "--verify", "--mmap", "--mmap-offset", "--pkey_index" -> !benchmark.isRaw();
            case "-o" -> verb.fetches();
            case "-I" -> !verb.fetches();
            case "-A" -> verb == Verb.ATOMIC;
            case "-a" -> verb != Verb.ATOMIC && !benchmark.isRaw();
            case "-e", "-X" -> benchmark != Benchmark.WRITE_LAT;
            default -> true;
        };
    }

    /** Whether perftest runs a test with this flag although it does not apply. */
    private static boolean isTolerated(OptionSpec option) {
        return switch (option.shortestName()) {
            case "-Q",
                    "--report_gbits",
                    "--perform_warm_up",
                    "--reversed",
                    "--report-both",
                    "--latency_gap",
                    "--recv_post_list",
                    "--pkey_index" -> true;
            case "-l", "-r" -> option.<Integer>getValue() == 1;
            default -> false;
        };
    }

    private static Optional<String> overruled(String flag, ParseResult parsed) {
        return switch (flag) {
            case "-s" -> given(parsed, "-a", "which measures every size");
            case "-n" -> given(parsed, "-D", "which sets the length of the run").or(() -> endless(parsed));
            case "-H", "-U" -> given(parsed, "-D", "which keeps no samples");
            case "-f" -> endless(parsed).or(() -> missing(parsed, "-D"));
            case "--cpu_util" ->
                missing(parsed, "-D").filter(_ -> endless(parsed).isEmpty());
            case "-x", "--ipv6" -> given(parsed, "-R", "where the server's address chooses the GID");
            case "--tclass" -> given(parsed, "-R", "where -T sets it");
            case "--flow_label" -> given(parsed, "-R", "where the kernel chooses the label");
            case "-m" ->
                given(parsed, "-R", "where the route chooses the MTU")
                        .filter(_ -> parsed.matchedOptionValue("-c", Service.RC) != Service.UD);
            case "--reversed" -> given(parsed, "-b", "which sends both ways");
            case "--report-both" -> missing(parsed, "-b");
            case "-M" -> missing(parsed, "-g");
            case "--out_json_file" -> missing(parsed, "--out_json");
            case "--mmap-offset" -> missing(parsed, "--mmap");
            case "--perform_warm_up" ->
                given(parsed, "--verify", "which counts every message")
                        .or(() -> given(parsed, "--write_with_imm", "where the peer counts every message"));
            default -> Optional.empty();
        };
    }

    private static Optional<String> endless(ParseResult parsed) {
        return given(parsed, "--run_infinitely", "which counts all of every interval");
    }

    private static Optional<String> given(ParseResult parsed, String flag, String effect) {
        return parsed.hasMatchedOption(flag) ? Optional.of("with " + flag + ", " + effect) : Optional.empty();
    }

    private static Optional<String> missing(ParseResult parsed, String flag) {
        return parsed.hasMatchedOption(flag) ? Optional.empty() : Optional.of("without " + flag);
    }
}
