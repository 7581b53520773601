package io.github.verbs4j.checks;

import io.github.verbs4j.tool.Main;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** The record of what the libraries and the tool have promised. Arguments, to rewrite it: ROOT [--allow-breaks] */
final class Baseline {
    static final String FILE = "config/api.txt";

    private Baseline() {}

    static Api current(Path root) throws IOException, ReflectiveOperationException {
        Api api = new Api();
        for (String module : List.of(
                "core", "rss", "transports/stream", "transports/netty", "transports/blocks", "softroce-ci/junit")) {
            JavaApi.addModule(root.resolve(module, "target/classes"), api);
        }
        CommandApi.add(Main.parser().getCommandSpec(), api);
        return api;
    }

    /** Returns the breaks. If there are any that are not allowed, the file stays as it is. */
    static List<String> rewrite(Path file, Api api, boolean allowBreaks) throws IOException {
        List<String> breaks = api.breaks(Files.readAllLines(file));
        if (breaks.isEmpty() || allowBreaks) {
            Files.write(file, api.lines());
        }
        return breaks;
    }

    static void main(String[] arguments) throws IOException, ReflectiveOperationException {
        Path root = Path.of(arguments[0]);
        boolean allowBreaks = List.of(arguments).contains("--allow-breaks");
        List<String> breaks = rewrite(root.resolve(FILE), current(root), allowBreaks);
        breaks.forEach(System.out::println);
        if (!breaks.isEmpty() && !allowBreaks) {
            System.err.println("These changes break users, so nothing was recorded. Undo them. If what they break was"
                    + " never released, give --allow-breaks.");
            System.exit(1);
        }
        System.out.println("Recorded the API in " + FILE + ", with " + breaks.size() + " breaks.");
    }
}
