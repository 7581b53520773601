package io.github.verbs4j.examples;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

/** Runs examples on threads of this JVM, and keeps what they print. */
final class Transcript implements AutoCloseable {
    interface Main {
        void run(String[] arguments) throws Exception;
    }

    private static final long LIMIT_SECONDS = 60;

    private final PrintStream original = System.out;
    private final ByteArrayOutputStream output = new ByteArrayOutputStream();
    private final ExecutorService threads = Executors.newCachedThreadPool();

    Transcript() {
        System.setOut(new PrintStream(output, true, StandardCharsets.UTF_8));
    }

    /** Runs an example to its end. */
    void run(Main main, String... arguments) throws Exception {
        finish(submit(main, arguments));
    }

    /** Starts the first example, and returns once it has printed a line. */
    Future<?> start(Main main, String... arguments) throws Exception {
        Future<?> running = submit(main, arguments);
        long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(LIMIT_SECONDS);
        while (!text().contains("\n")) {
            if (running.isDone()) {
                running.get();
            }
            assertThat(deadline - System.nanoTime())
                    .as("time left to print a line")
                    .isPositive();
            Thread.sleep(10);
        }
        return running;
    }

    void finish(Future<?> running) throws Exception {
        running.get(LIMIT_SECONDS, TimeUnit.SECONDS);
    }

    List<String> lines() {
        return text().lines().toList();
    }

    private String text() {
        return output.toString(StandardCharsets.UTF_8);
    }

    private Future<?> submit(Main main, String[] arguments) {
        return threads.submit(() -> {
            main.run(arguments);
            return null;
        });
    }

    @Override
    public void close() {
        threads.shutdownNow();
        System.setOut(original);
    }
}
