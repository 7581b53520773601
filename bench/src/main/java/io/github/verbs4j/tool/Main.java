package io.github.verbs4j.tool;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.verbs4j.tool.cli.Complaints;
import io.github.verbs4j.tool.cli.FileName;
import io.github.verbs4j.tool.cli.Release;
import io.github.verbs4j.tool.cli.WholeNumber;
import io.github.verbs4j.tool.cli.Words;
import io.github.verbs4j.tool.copy.CatCommand;
import io.github.verbs4j.tool.copy.FetchCommand;
import io.github.verbs4j.tool.copy.ServeCommand;
import io.github.verbs4j.tool.devinfo.DevinfoCommand;
import io.github.verbs4j.tool.doctor.DoctorCommand;
import io.github.verbs4j.tool.measure.Benchmark;
import io.github.verbs4j.tool.perftest.BenchmarkCommand;
import io.github.verbs4j.tool.rss.CaptureCommand;
import io.github.verbs4j.tool.rss.RssBandwidthCommand;
import io.github.verbs4j.tool.rss.RssHashCommand;
import io.github.verbs4j.tool.selftest.SelftestCommand;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;
import picocli.CommandLine.ScopeType;

/** The {@code verbs4j} command. */
@Command(
        name = "verbs4j",
        description = "Measures, describes and checks RDMA from Java. Either end of a test may be perftest's.",
        synopsisSubcommandLabel = "COMMAND",
        footerHeading = "%nExamples:%n",
        footer = {
            "  verbs4j doctor                 find out whether RDMA works on this host",
            "  verbs4j write_bw               wait for a client",
            "  verbs4j write_bw -a server1    measure bandwidth to server1 at every size",
            "  source <(verbs4j completion)   complete commands and flags in bash or zsh"
        })
public final class Main {
    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            scope = ScopeType.INHERIT,
            description = "Show this help.")
    boolean help;

    @Option(
            names = {"-V", "--version"},
            versionHelp = true,
            scope = ScopeType.INHERIT,
            description = "Show the version.")
    boolean version;

    private Main() {}

    public static void main(String[] arguments) {
        // Starting JMX would add a tenth of a second to every command.
        System.getProperties().putIfAbsent("verbs4j.jmx", "false");
        System.exit(run(new PrintWriter(System.out, true, UTF_8), new PrintWriter(System.err, true, UTF_8), arguments));
    }

    /** Returns the exit status: 0, 1 for a failure, or 2 for bad usage. */
    public static int run(PrintWriter out, PrintWriter err, String... arguments) {
        String[] words = Words.tidy(arguments, () -> configuredParser(arguments));
        int status = configuredParser(words).setOut(out).setErr(err).execute(words);
        // A PrintWriter swallows its failures, and results that were lost are no success.
        if (out.checkError() && status == ExitCode.OK) {
            err.println("verbs4j: Standard output could not be written.");
            return ExitCode.SOFTWARE;
        }
        return status;
    }

    private static CommandLine configuredParser(String... words) {
        CommandLine line = parser(words);
        Stream.concat(Stream.of(line), line.getSubcommands().values().stream())
                .forEach(command -> command.getCommandSpec().version("verbs4j " + Release.version()));
        return line.registerConverter(int.class, new WholeNumber())
                .registerConverter(Integer.class, new WholeNumber())
                .registerConverter(FileName.class, FileName::new)
                .registerConverter(Path.class, text -> new FileName(text).toPath())
                .setExecutionStrategy(Complaints::ofWords)
                .setExpandAtFiles(false)
                .setUsageHelpWidth(100)
                .setUsageHelpLongOptionsMaxWidth(26)
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setOverwrittenOptionsAllowed(true)
                .setParameterExceptionHandler(Complaints::ofUsage)
                .setExecutionExceptionHandler(Complaints::ofFailure);
    }

    /** A parser with the commands that these arguments could need. With no arguments, that is all of them. */
    public static CommandLine parser(String... arguments) {
        CommandLine line = new CommandLine(new Main());
        Map<String, Supplier<Object>> commands = commands();
        // Reading a command's annotations is much of the start-up, so the others are left out where they cannot matter.
        if (arguments.length > 0 && commands.containsKey(arguments[0]) && !arguments[0].equals("completion")) {
            commands.keySet().retainAll(Set.of(arguments[0]));
        }
        commands.forEach((name, command) -> line.addSubcommand(name, command.get()));
        return line;
    }

    private static Map<String, Supplier<Object>> commands() {
        Map<String, Supplier<Object>> commands = new LinkedHashMap<>();
        for (Benchmark benchmark : Benchmark.values()) {
            commands.put(benchmark.command(), () -> BenchmarkCommand.of(benchmark));
        }
        commands.put("rss_bw", RssBandwidthCommand::new);
        commands.put("rss_hash", RssHashCommand::new);
        commands.put("capture", CaptureCommand::new);
        commands.put("cat", CatCommand::new);
        commands.put("serve", ServeCommand::new);
        commands.put("fetch", FetchCommand::new);
        commands.put("devinfo", DevinfoCommand::new);
        commands.put("doctor", DoctorCommand::new);
        commands.put("selftest", SelftestCommand::new);
        commands.put("completion", CompletionCommand::new);
        return commands;
    }
}
