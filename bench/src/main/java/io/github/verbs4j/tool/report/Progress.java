package io.github.verbs4j.tool.report;

import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A line on a terminal that shows how far a run has come. A thread of its own draws it, so the loop does no I/O. */
public final class Progress implements AutoCloseable {
    private static final Duration PERIOD = Duration.ofMillis(250);
    private static final int BAR_WIDTH = 40;
    private static final String ERASE_LINE = "\r\033[K";

    private final @Nullable Thread painter;

    private Progress(@Nullable Thread painter) {
        this.painter = painter;
    }

    /** Shows nothing unless standard error is a terminal. */
    public static Progress show(PrintWriter err, int size, Supplier<Double> fraction) {
        return start(err, () -> " " + size + " bytes: " + percent(fraction.get()) + "%");
    }

    /** A bar for a copy of {@code size} bytes, if standard error is a terminal. */
    public static Progress showBar(PrintWriter err, LongSupplier size, LongSupplier done) {
        return start(err, () -> {
            long total = size.getAsLong();
            int percent = percent((double) done.getAsLong() / total);
            int filled = percent * BAR_WIDTH / 100;
            return " [" + "#".repeat(filled) + " ".repeat(BAR_WIDTH - filled) + "] " + percent + "% of " + total
                    + " bytes";
        });
    }

    private static Progress start(PrintWriter err, Supplier<String> line) {
        return new Progress(isTerminal() ? Thread.ofPlatform().daemon().start(() -> paint(err, line)) : null);
    }

    private static int percent(double fraction) {
        return Math.clamp((int) (100 * fraction), 0, 100);
    }

    /** {@link System#console} tells only of standard input and output. */
    private static boolean isTerminal() {
        try {
            return Files.readSymbolicLink(Path.of("/proc/self/fd/2")).toString().matches("/dev/(pts/|tty|console).*");
        } catch (IOException e) {
            return false;
        }
    }

    private static void paint(PrintWriter err, Supplier<String> line) {
        try {
            while (true) {
                Thread.sleep(PERIOD);
                err.print(ERASE_LINE + line.get());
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
