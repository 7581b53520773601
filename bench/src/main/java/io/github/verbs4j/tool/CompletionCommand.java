package io.github.verbs4j.tool;

import io.github.verbs4j.tool.cli.Subcommand;
import picocli.AutoComplete;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;

@Command(
        description = "Print a completion script for bash and zsh.",
        footerHeading = "%nExample:%n",
        footer = "  source <(verbs4j completion)")
final class CompletionCommand extends Subcommand {
    @Override
    public Integer call() {
        out().print(AutoComplete.bash(spec().root().name(), spec().root().commandLine()));
        return ExitCode.OK;
    }
}
