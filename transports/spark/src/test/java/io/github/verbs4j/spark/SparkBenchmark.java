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
    private static final int WARM_UP_ROUNDS = 3;
    private static final int ROUNDS = 5;
    private static final String ROW = "%-18s %14s %14s %14s %14s%n";

    private record Shape(int maps, int reducers, int blockBytes) {
        long bytes() {
            return (long) maps * reducers * blockBytes;
        }
    }

    private static final Shape FEW = new Shape(20, 25, 16 << 10);
    private static final Shape MANY = new Shape(200, 25, 16 << 10);
    private static final List<Shape> SHAPES =
            List.of(FEW, MANY, new Shape(100, 40, 256 << 10), new Shape(32, 8, 4 << 20));

    private record Time(long cpuNanos, long taskNanos, long elapsedNanos, long bytesByRdma) {
        double transportNanos() {
            return (double) (cpuNanos - taskNanos);
        }
    }

    /** One round of one shape. */
    private record Turn(Time rdma, Time stock) {}

    private static final class Application implements AutoCloseable {
        private final Process driver;
        private final PrintStream commands;
        private final BufferedReader answers;

        Application(Path folder, List<String> options) throws Exception {
            List<String> arguments = new ArrayList<>(List.of("--master", SparkFixture.TWO_EXECUTORS));
            // A few rounds then warm both up as far as a long job would.
            arguments.addAll(List.of("--conf", "spark.executor.extraJavaOptions=-XX:CompileThresholdScaling=0.05"));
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
            return new Time(
                    Long.parseLong(words[2]),
                    Long.parseLong(words[3]),
                    Long.parseLong(words[4]),
                    Long.parseLong(words[5]));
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
        System.out.printf("""
                %s on the mlx5 model, not hardware. Microseconds of the executors' CPU for each block, in the whole
                reduce stage. The last ratio leaves out the tasks' own threads, which start tasks and consume blocks.
                Each is the median of its rounds; +- is half of their range.

                """, SparkHome.NEWEST);
        System.out.printf(ROW, "blocks", "RDMA", "stock", "ratio", "without tasks");
        for (Shape shape : SHAPES) {
            List<Turn> turns = rounds.stream()
                    .map(round -> round.get(SHAPES.indexOf(shape)))
                    .toList();
            int blocks = shape.maps * shape.reducers;
            System.out.printf(
                    ROW,
                    blocks + " of " + (shape.blockBytes >> 10) + " KiB",
                    figure(turns, turn -> turn.rdma.cpuNanos / 1e3 / blocks),
                    figure(turns, turn -> turn.stock.cpuNanos / 1e3 / blocks),
                    figure(turns, turn -> (double) turn.rdma.cpuNanos / turn.stock.cpuNanos),
                    figure(turns, turn -> turn.rdma.transportNanos() / turn.stock.transportNanos()));
        }
        ToDoubleFunction<List<Turn>> growth = round -> (double) round.get(SHAPES.indexOf(MANY)).rdma.elapsedNanos
                / round.get(SHAPES.indexOf(FEW)).rdma.elapsedNanos;
        System.out.println("\nElapsed time by RDMA, ten times the blocks over one: " + figure(rounds, growth));
    }

    private static <T> String figure(List<T> rounds, ToDoubleFunction<T> measure) {
        double[] sorted = rounds.stream().mapToDouble(measure).sorted().toArray();
        double median = sorted[sorted.length / 2];
        return String.format(
                Locale.ROOT, "%.2f +-%.0f%%", median, 50 * (sorted[sorted.length - 1] - sorted[0]) / median);
    }
}
