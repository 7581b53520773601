package io.github.verbs4j.testing;

import java.util.ArrayList;
import java.util.List;

/** Runs a class's main in a JVM of its own, where it may use up a resource, hang or crash. It must exit with 0. */
public final class Child {
    private Child() {}

    public static String run(Class<?> main, String... options) throws Exception {
        return run(List.of(options), main);
    }

    /** With {@link Probe}s in the library's classes. */
    public static String runWithProbes(Class<?> main) throws Exception {
        return run(List.of(), ProbingLoader.class, main.getName());
    }

    private static String run(List<String> options, Class<?> main, String... arguments) throws Exception {
        List<String> all = new ArrayList<>(List.of("-ea", "--enable-native-access=ALL-UNNAMED"));
        all.addAll(options);
        return Program.run(Program.command(Program.java(all, main, arguments)));
    }
}
