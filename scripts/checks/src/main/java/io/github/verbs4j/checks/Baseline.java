package io.github.verbs4j.checks;

import io.github.verbs4j.tool.Main;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** The record of what the libraries and the tool have promised. Arguments, to rewrite it: ROOT MANUAL-AS-ONE-FILE */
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

    /** Returns the breaks that the promise forbids. If there are any, the file stays as it is. */
    static List<String> rewrite(Path file, Api api, Promise promise) throws IOException {
        List<String> forbidden = api.breaks(Files.readAllLines(file)).stream()
                .filter(change -> !promise.allows(change))
                .toList();
        if (forbidden.isEmpty()) {
            Files.write(file, api.lines());
        }
        return forbidden;
    }

    static void main(String[] arguments) throws IOException, ReflectiveOperationException {
        Path root = Path.of(arguments[0]);
        Promise promise =
                new Promise(Files.readString(Path.of(arguments[1])), Files.readString(root.resolve("CHANGELOG.md")));
        List<String> forbidden = rewrite(root.resolve(FILE), current(root), promise);
        if (!forbidden.isEmpty()) {
            forbidden.forEach(change -> System.out.println(change + " (" + Promise.nameIn(change) + ")"));
            System.err.println("These changes break programs that follow the manual, so nothing was recorded. Undo"
                    + " them. Or, if users gain, give the upgrade step under 'Unreleased' in CHANGELOG.md, with the"
                    + " name that is in brackets above.");
            System.exit(1);
        }
        System.out.println("Recorded the API in " + FILE + ".");
    }
}
