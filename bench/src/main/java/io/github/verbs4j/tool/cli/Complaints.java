package io.github.verbs4j.tool.cli;

import io.github.verbs4j.error.VerbsException;
import java.util.List;
import java.util.Optional;
import picocli.CommandLine;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.RunLast;

/** Turns what a command throws into a line on standard error and an exit status. */
public final class Complaints {
    private Complaints() {}

    public static int ofUsage(ParameterException problem, String[] arguments) {
        return usage(
                problem.getCommandLine(),
                typographicDash(List.of(arguments)).orElse(String.valueOf(problem.getMessage())));
    }

    /** Runs the command, unless a flag has a dash that would make it pass for a host or a device. */
    public static int ofWords(ParseResult parsed) {
        CommandLine command = parsed.asCommandLineList().getLast();
        List<String> names = Words.fileNames(parsed);
        if (names.stream().anyMatch(name -> name.endsWith("\r"))) {
            command.getErr()
                    .println("verbs4j: warning: a file's name ends in a carriage return, and is taken so."
                            + " Was the script saved on Windows?");
        }
        return typographicDash(parsed.originalArgs().stream()
                        .filter(word -> !names.contains(word))
                        .toList())
                .map(message -> usage(command, message))
                .orElseGet(() -> new RunLast().execute(parsed));
    }

    /** Word processors and web pages turn hyphens into longer dashes, and one of those may stand for one or two. */
    private static Optional<String> typographicDash(List<String> arguments) {
        return arguments.stream()
                .filter(argument -> argument.matches("-?[\\u2010-\\u2015\\u2212].*"))
                .findFirst()
                .map(argument -> "'" + argument + "' starts with a typographic dash. Type it again with '-' or '--'.");
    }

    /** Anything but the expected kinds is a bug, and keeps its stack trace. */
    public static int ofFailure(Exception problem, CommandLine command, ParseResult parsed) throws Exception {
        String message = String.valueOf(problem.getMessage());
        return switch (problem) {
            case BadUsage _ -> usage(command, message);
            // The library refuses a value that is beyond the device with an IllegalArgumentException.
            case Failure _, VerbsException _, IllegalArgumentException _ -> {
                command.getErr().println("verbs4j: " + sentence(message));
                yield ExitCode.SOFTWARE;
            }
            default -> throw problem;
        };
    }

    private static int usage(CommandLine command, String message) {
        command.getErr()
                .println("verbs4j: " + sentence(message) + " See '"
                        + command.getCommandSpec().qualifiedName() + " --help'.");
        return ExitCode.USAGE;
    }

    private static String sentence(String message) {
        return message.endsWith(".") ? message : message + ".";
    }
}
