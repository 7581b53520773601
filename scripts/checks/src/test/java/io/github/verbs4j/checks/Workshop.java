package io.github.verbs4j.checks;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.testing.Program;
import io.github.verbs4j.testing.Rig;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** A folder outside the checkout in which to do what a user would. It puts nothing of verbs4j's in ~/.m2. */
record Workshop(Path folder) {
    static final String GROUP = "io/github/verbs4j";

    /** Runs a command that must succeed, for as long as the test's own time limit allows. */
    static String run(ProcessBuilder command) throws IOException, InterruptedException {
        try (Program program = Program.start(command)) {
            while (program.isAlive()) {
                Thread.sleep(50);
            }
            return program.succeed();
        }
    }

    static ProcessBuilder command(Path directory, Object... words) {
        return new ProcessBuilder(Stream.of(words).map(Object::toString).toArray(String[]::new))
                .directory(directory.toFile());
    }

    /** Runs shell commands, which find the arguments in $1 and so on. */
    static String shell(Path directory, String script, Object... arguments) throws IOException, InterruptedException {
        ProcessBuilder shell = command(directory, "bash", "-euo", "pipefail", "-c", script, "bash");
        Stream.of(arguments).forEach(argument -> shell.command().add(argument.toString()));
        return run(shell);
    }

    static ProcessBuilder maven(Path project, String... arguments) {
        List<String> words = new ArrayList<>(List.of("mvn", "--batch-mode", "--no-transfer-progress"));
        words.addAll(List.of(arguments));
        return command(project, words.toArray());
    }

    static List<Path> list(Path directory) throws IOException {
        try (Stream<Path> files = Files.list(directory)) {
            return files.sorted().toList();
        }
    }

    /** Clones the checkout by its URL, and commits there the changes that are not yet committed. */
    Path cloneCheckout(String name) throws IOException, InterruptedException {
        Path clone = folder.resolve(name);
        shell(Rig.root(), """
                git -c advice.detachedHead=false clone --quiet "$1" "$2"
                git diff --quiet HEAD || git diff --binary HEAD | git -C "$2" apply
                git ls-files -z --others --exclude-standard | xargs -0 -r cp --parents -t "$2"
                git -C "$2" add --all
                git -C "$2" -c user.name=test -c user.email=test@example.invalid -c commit.gpgSign=false \\
                  commit --quiet --allow-empty --message 'Changes'
                """, Rig.root().toUri(), clone);
        return clone;
    }

    /** A local repository that starts with no verbs4j, and shares everything else with the user's. */
    Path localRepository(String name) throws IOException {
        Path own = folder.resolve(name);
        if (Files.exists(own)) {
            return own;
        }
        Path shared = Path.of(System.getProperty("user.home"), ".m2/repository");
        Path level = Path.of("");
        for (Path leftOut : Path.of(GROUP)) {
            Files.createDirectories(own.resolve(level));
            if (Files.isDirectory(shared.resolve(level))) {
                for (Path entry : list(shared.resolve(level))) {
                    if (!entry.endsWith(leftOut)) {
                        Files.createSymbolicLink(own.resolve(shared.relativize(entry)), entry);
                    }
                }
            }
            level = level.resolve(leftOut);
        }
        return own;
    }

    /** Unpacks a build's archive, read-only, where the path has a space. Returns its top folder. */
    Path unpack(Path archive) throws IOException, InterruptedException {
        Path place = Files.createTempDirectory(folder, "un packed");
        shell(place, "tar -xzf \"$1\" && chmod -R a-w .", archive);
        assertThat(list(place)).hasSize(1);
        return list(place).getFirst();
    }

    Path copyOutsideProject() throws IOException, InterruptedException {
        Path copy = Files.createTempDirectory(folder, "outside");
        shell(Rig.root().resolve("examples/outside"), "cp -r pom.xml src \"$1\"", copy);
        return copy;
    }
}
