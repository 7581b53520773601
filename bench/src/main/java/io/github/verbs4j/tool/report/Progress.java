package io.github.verbs4j.tool.report;

import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A line on a terminal that shows how far a run has come. A thread of its own draws it, so the loop does no I/O. */
public final class Progress implements AutoCloseable {
    private static final Duration PERIOD = Duration.ofMillis(250);
    private static final String ERASE_LINE = "\r\033[K";

    private final @Nullable Thread painter;

    private Progress(@Nullable Thread painter) {
        this.painter = painter;
    }

    /** Shows nothing unless standard error is a terminal. */
    public static Progress show(PrintWriter err, int size, Supplier<Double> fraction) {
        return new Progress(isTerminal() ? Thread.ofPlatform().daemon().start(() -> paint(err, size, fraction)) : null);
    }

    /** {@link System#console} tells only of standard input and output. */
    private static boolean isTerminal() {
        try {
            return Files.readSymbolicLink(Path.of("/proc/self/fd/2")).toString().matches("/dev/(pts/|tty|console).*");
        } catch (IOException e) {
            return false;
        }
    }

    private static void paint(PrintWriter err, int size, Supplier<Double> fraction) {
        try {
            while (true) {
                Thread.sleep(PERIOD);
                err.print(
                        ERASE_LINE + " " + size + " bytes: " + Math.clamp((int) (100 * fraction.get()), 0, 100) + "%");
                err.flush();
            }
        } catch (InterruptedException finished) {
            err.print(ERASE_LINE);
            err.flush();
        }
    }

    @Override
    public void close() {
        if (painter != null) {
            painter.interrupt();
            try {
                painter.join();
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        }
    }
}
