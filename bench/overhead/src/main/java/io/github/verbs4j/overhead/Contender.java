package io.github.verbs4j.overhead;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * A process, in Java or in C, that does a task whenever it is given a turn.
 *
 * <p>Once it has warmed up, it prints the kernel's number for the thread that does the work. Then it reads lines that
 * each hold a turn's milliseconds, and answers each with a {@link Turn}. It ends when its input does.
 */
final class Contender implements AutoCloseable {
    /** Starts the first line of a process whose build of the library lacks what its case calls. */
    static final String UNSUPPORTED = "The library cannot run this case: ";

    private final String command;
    private final Process process;
    private int thread;

    Contender(ProcessBuilder program) {
        command = String.join(" ", program.command());
        process = Programs.start(program);
    }

    /** Returns false if the library lacks what the case calls, unless it is {@code required} to have that. */
    boolean awaitWarmUp(boolean required) {
        String line = readLine();
        if (!line.startsWith(UNSUPPORTED)) {
            thread = Integer.parseInt(line);
            return true;
        }
        if (required) {
            throw new IllegalStateException(line + ", in " + command);
        }
        return false;
    }

    int thread() {
        return thread;
    }

    /** The kernel's number for the model's thread that carries out requests. */
    int modelThread() {
        try (DirectoryStream<Path> threads = Files.newDirectoryStream(
                Path.of("/proc/" + process.pid() + "/task"),
                thread -> Files.readString(thread.resolve("comm")).strip().equals("mlx5-model"))) {
            return Integer.parseInt(threads.iterator().next().getFileName().toString());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    Turn takeTurn(int millis) {
        try {
            process.outputWriter().append(millis + "\n").flush();
        } catch (IOException e) {
            throw new UncheckedIOException("This failed: " + command, e);
        }
        return Turn.parse(readLine());
    }

    private String readLine() {
        try {
            String line = process.inputReader().readLine();
            if (line == null) {
                throw new IllegalStateException("This failed: " + command);
            }
            return line;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }
}
