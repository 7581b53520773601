package io.github.verbs4j.tool.cli;

import java.nio.file.Path;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.ParseResult;

/** Tells the names of files from the other words of a command line, which may be tidied. */
public final class Words {
    private Words() {}

    /**
     * Strips white space, such as the carriage returns of a script that was saved on Windows, from all but the names of
     * files. It may use up one of the {@code parsers} to find those.
     */
    public static String[] tidy(String[] given, Supplier<CommandLine> parsers) {
        String[] words = Stream.of(given).map(String::strip).toArray(String[]::new);
        if (List.of(words).equals(List.of(given))) {
            return words;
        }
        CommandLine parser = parsers.get();
        // This parse only finds the names. The real one checks them, and reports every error.
        parser.registerConverter(Path.class, _ -> Path.of("")).registerConverter(FileName.class, _ -> null);
        parser.getSubcommands()
                .values()
                .forEach(command -> command.getCommandSpec().parser().collectErrors(true));
        parser.getCommandSpec().parser().collectErrors(true);
        List<String> names = fileNames(parser.parseArgs(words));
        for (int i = 0; i < words.length; i++) {
            String word = words[i];
            if (names.stream().anyMatch(name -> word.equals(name) || (word.startsWith("-") && isJoined(word, name)))) {
                words[i] = given[i];
            }
        }
        return words;
    }

    /** Whether the word is {@code -oNAME} or {@code --output=NAME}. */
    private static boolean isJoined(String word, String name) {
        return word.endsWith("=" + name) || (word.length() == name.length() + 2 && word.endsWith(name));
    }

    static List<String> fileNames(ParseResult parsed) {
        return parsed.asCommandLineList().getLast().getParseResult().matchedArgs().stream()
                .filter(argument -> argument.type() == Path.class || argument.type() == FileName.class)
                .flatMap(argument -> argument.originalStringValues().stream())
                .toList();
    }
}
