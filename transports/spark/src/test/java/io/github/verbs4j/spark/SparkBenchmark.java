package io.github.verbs4j.spark;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.ToDoubleFunction;

/** What {@code scripts/bench spark} runs: the same shuffles in two applications, by turns. Its argument is a folder. */
final class SparkBenchmark {
    private static final int WARM_UP_ROUNDS = 6;
    private static final int ROUNDS = 7;

    private record Shape(int maps, int reducers, int blockBytes) {
        long bytes() {
            return (long) maps * reducers * blockBytes;
        }
    }

    private static final Shape FEW = new Shape(20, 25, 16 << 10);
    private static final Shape MANY = new Shape(200, 25, 16 << 10);
    private static final List<Shape> SHAPES =
            List.of(FEW, MANY, new Shape(100, 16, 256 << 10), new Shape(16, 8, 4 << 20));

    private record Time(long cpuNanos, long elapsedNanos, long bytesByRdma) {}

    /** One round of one shape. */
    private record Turn(Time rdma, Time stock) {}

    private static final class Application implements AutoCloseable {
        private final Process driver;
        private final PrintStream commands;
        private final BufferedReader answers;

        Application(Path folder, List<String> options) throws Exception {
            List<String> arguments = new ArrayList<>(List.of("--master", SparkFixture.TWO_EXECUTORS));
            arguments.addAll(options);
            arguments.addAll(List.of("--class", "io.github.verbs4j.spark.jobs.TimedShuffles", "spark-internal"));
            driver = SparkHome.NEWEST
                    .submit(Files.createDirectories(folder), arguments)
                    .redirectError(folder.resolve("driver.log").toFile())
                    .start();
            commands = new PrintStream(driver.getOutputStream(), true, StandardCharsets.UTF_8);
            answers = driver.inputReader();
        }

        Time time(Shape shape) throws IOException {
            commands.println(shape.maps + " " + shape.reducers + " " + shape.blockBytes);
            String[] words = answers.lines()
                    .filter(line -> line.startsWith("fact timed "))
                    .findFirst()
                    .orElseThrow(() -> new IOException("A driver has ended. Its driver.log says why."))
                    .split(" ");
            return new Time(Long.parseLong(words[2]), Long.parseLong(words[3]), Long.parseLong(words[4]));
        }

        @Override
        public void close() throws InterruptedException {
            commands.close();
            driver.waitFor();
        }
    }

    private SparkBenchmark() {}

    static void main(String[] arguments) throws Exception {
        Path folder = Path.of(arguments[0]).toAbsolutePath();
        List<List<Turn>> rounds = new ArrayList<>();
        try (Application rdma = new Application(folder.resolve("rdma"), SparkFixture.optionsInTheManual());
                Application stock = new Application(folder.resolve("stock"), List.of())) {
            for (int round = 1; round <= WARM_UP_ROUNDS + ROUNDS; round++) {
                System.err.println("Round " + round);
                rounds.add(new ArrayList<>());
                for (Shape shape : SHAPES) {
                    Turn turn = new Turn(rdma.time(shape), stock.time(shape));
                    if (turn.rdma.bytesByRdma != shape.bytes()) {
                        throw new IllegalStateException("Only " + turn.rdma.bytesByRdma + " bytes went by RDMA");
                    }
                    rounds.getLast().add(turn);
                }
            }
        }
        report(rounds.subList(WARM_UP_ROUNDS, rounds.size()));
    }

    private static void report(List<List<Turn>> rounds) {
        System.out.println(
                SparkHome.NEWEST + " on the mlx5 model, not hardware. The executors' CPU time while reducers fetch,");
        System.out.println(
                "in microseconds for each block. Each is the median of its rounds; +- is half of their range.\n");
        System.out.printf("%-26s %14s %14s %14s%n", "blocks", "RDMA", "stock", "ratio");
        for (int i = 0; i < SHAPES.size(); i++) {
            int at = i;
            int blocks = SHAPES.get(i).maps * SHAPES.get(i).reducers;
            System.out.printf(
                    Locale.ROOT,
                    "%-26s %14s %14s %14s%n",
                    blocks + " of " + (SHAPES.get(i).blockBytes >> 10) + " KiB",
                    figure(rounds, round -> round.get(at).rdma.cpuNanos / 1e3 / blocks),
                    figure(rounds, round -> round.get(at).stock.cpuNanos / 1e3 / blocks),
                    figure(rounds, round -> (double) round.get(at).rdma.cpuNanos / round.get(at).stock.cpuNanos));
        }
        System.out.println("\nElapsed time by RDMA, ten times the blocks over one: "
                + figure(
                        rounds,
                        round -> (double) round.get(SHAPES.indexOf(MANY)).rdma.elapsedNanos
                                / round.get(SHAPES.indexOf(FEW)).rdma.elapsedNanos));
    }

    private static String figure(List<List<Turn>> rounds, ToDoubleFunction<List<Turn>> measure) {
        double[] sorted = rounds.stream().mapToDouble(measure).sorted().toArray();
        double median = sorted[sorted.length / 2];
        return String.format(
                Locale.ROOT, "%.2f +-%.0f%%", median, 50 * (sorted[sorted.length - 1] - sorted[0]) / median);
    }
}
