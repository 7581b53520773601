package io.github.verbs4j.safety;

import io.github.verbs4j.Verbs;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Every class of core, the connection manager's included. */
final class LibraryClasses {
    private static final Path FOLDER = folder();
    private static final String SUFFIX = ".class";

    private LibraryClasses() {}

    /** In a VM the classes are in a jar. */
    private static Path folder() {
        Path source = Path.of(URI.create(
                Verbs.class.getProtectionDomain().getCodeSource().getLocation().toString()));
        try {
            return Files.isDirectory(source)
                    ? source
                    : FileSystems.newFileSystem(source).getPath("/");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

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
