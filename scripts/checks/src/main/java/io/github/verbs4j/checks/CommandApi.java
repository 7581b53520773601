package io.github.verbs4j.checks;

import java.util.List;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Model.PositionalParamSpec;

/** Describes the commands and flags that a tool offers to scripts. */
final class CommandApi {
    private CommandApi() {}

    static void add(CommandSpec command, Api api) {
        String subject = command.qualifiedName();
        api.add(subject, "is a command");
        for (OptionSpec option : command.options()) {
            // A hidden flag is there only to be refused by name.
            if (!option.hidden()) {
                add(subject, List.of(option.names()), option, api);
            }
        }
        for (PositionalParamSpec argument : command.positionalParameters()) {
            add(subject, List.of("argument " + argument.index()), argument, api);
        }
        command.subcommands().values().forEach(inner -> add(inner.getCommandSpec(), api));
    }

    private static void add(String subject, List<String> names, ArgSpec argument, Api api) {
        for (String name : names) {
            api.add(subject, name + (argument.isOption() && argument.arity().max() > 0 ? " VALUE" : ""));
        }
        if (argument.required()) {
            api.add(subject, Api.DEMAND + names.getLast());
        }
        if (argument.type().isEnum()) {
            argument.completionCandidates().forEach(value -> api.add(subject, names.getLast() + " " + value));
        }
    }
}
