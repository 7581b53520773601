package io.github.verbs4j.tool.cli;

import io.github.verbs4j.error.VerbsException;
import picocli.CommandLine;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;

/** Turns what a command throws into a line on standard error and an exit status. */
public final class Complaints {
    private Complaints() {}

    public static int ofUsage(ParameterException problem, String[] arguments) {
        return usage(problem.getCommandLine(), String.valueOf(problem.getMessage()));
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
