package io.github.verbs4j.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;

/** How often the threads that read events and poll streams in the background are woken, as the kernel counts it. */
public final class LibraryThreads {
    private static final List<String> NAMES = List.of("verbs4j-streams", "verbs4j-watcher");
    private static final String SLEEPS = "voluntary_ctxt_switches:";

    /** The background thread has a round every 10 ms, in which it may also wait for some locks. */
    private static final Duration PER_WAKE_UP = Duration.ofMillis(1);

    private LibraryThreads() {}

    /** Checks that they wake with the time that {@code traffic} takes, however many messages it has. */
    public static void assertWakeOnlyByTheClock(Callable<?> traffic) throws Exception {
        long start = System.nanoTime();
        long before = wakeUps();
        traffic.call();
        assertThat(wakeUps() - before)
                .isLessThan(50 + Duration.ofNanos(System.nanoTime() - start).dividedBy(PER_WAKE_UP));
    }

    /** Waits until they have slept through a whole {@code span}. */
    public static void awaitSleepOf(Duration span) throws InterruptedException {
        long deadline = System.nanoTime() + DeviceFixture.PATIENCE.toNanos();
        for (long before = -1; before != cpuNanos(); Thread.sleep(span)) {
            assertThat(System.nanoTime() - deadline)
                    .as("the library's threads sleep for %s", span)
                    .isNegative();
            before = cpuNanos();
        }
    }

    private static long cpuNanos() {
        return Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> NAMES.contains(thread.getName()))
                .mapToLong(thread -> ManagementFactory.getThreadMXBean().getThreadCpuTime(thread.threadId()))
                .sum();
    }

    private static long wakeUps() {
        return Stream.of(new File("/proc/self/task").listFiles())
                .map(LibraryThreads::statusOf)
                .filter(status -> NAMES.stream().anyMatch(name -> status.contains("Name:\t" + name)))
                .flatMap(List::stream)
                .filter(line -> line.startsWith(SLEEPS))
                .mapToLong(
                        line -> Long.parseLong(line.substring(SLEEPS.length()).strip()))
                .sum();
    }

    private static List<String> statusOf(File thread) {
        try {
            return Files.readAllLines(thread.toPath().resolve("status"));
        } catch (IOException ended) {
            return List.of();
        }
    }
}
