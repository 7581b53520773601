package io.github.verbs4j.tool.copy;

import io.github.verbs4j.tool.cli.Failure;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;

/** A directory whose regular files can be named, and nothing outside it. */
record ServedFolder(Path root) {
    static ServedFolder of(Path directory) {
        try {
            if (Files.isDirectory(directory)) {
                return new ServedFolder(directory.toRealPath());
            }
        } catch (IOException e) {
            throw new Failure("Cannot serve " + directory + ": " + e, e);
        }
        throw new Failure(directory + " is not a directory.");
    }

    /** A leading slash means the top of the directory. What is outside it is treated as absent, which tells nothing. */
    Path find(String name) {
        try {
            Path file = Path.of(root.toString(), name).toRealPath();
            if (file.startsWith(root) && Files.isRegularFile(file)) {
                return file;
            }
        } catch (IOException | InvalidPathException absent) {
            // The same answer as for any other.
        }
        throw new Failure("There is no file '" + name + "' in the directory that is served.");
    }
}
