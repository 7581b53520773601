package io.github.verbs4j.safety;

import io.github.verbs4j.Verbs;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Every class of core, the connection manager's included. */
final class LibraryClasses {
    private static final Path FOLDER = Path.of(URI.create(
            Verbs.class.getProtectionDomain().getCodeSource().getLocation().toString()));
    private static final String SUFFIX = ".class";

    private LibraryClasses() {}

    /** It initialises none. */
    static List<Class<?>> load() throws IOException, ClassNotFoundException {
        List<Class<?>> classes = new ArrayList<>();
        try (Stream<Path> files = Files.walk(FOLDER.resolve("io"))) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                String name =
                        FOLDER.relativize(file).toString().replace(SUFFIX, "").replace('/', '.');
                classes.add(Class.forName(name, false, LibraryClasses.class.getClassLoader()));
            }
        }
        return classes;
    }

    static Path fileOf(Class<?> type) {
        return FOLDER.resolve(type.getName().replace('.', '/') + SUFFIX);
    }
}
