package io.github.verbs4j.overhead;

import io.github.verbs4j.Access;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.blocks.BlockClient;
import io.github.verbs4j.blocks.BlockServer;
import io.github.verbs4j.blocks.Export;
import java.util.List;
import java.util.stream.Stream;

/** Prints how many times as long it takes to make, fetch and close 100,000 exports as 10,000. */
final class ManyExports {
    private static final int FEW = 10_000;

    private ManyExports() {}

    static void main(String[] arguments) throws InterruptedException {
        double[] ratios = new double[Integer.parseInt(arguments[0])];
        nanos(10 * FEW);
        for (int round = 0; round < ratios.length; round++) {
            double few = 0;
            for (int i = 0; i < 10; i++) {
                few += nanos(FEW) / 10;
            }
            ratios[round] = nanos(10 * FEW) / few;
        }
        System.out.println(Figure.line(ratios));
    }

    private static double nanos(int count) throws InterruptedException {
        try (BlockServer server = BlockServer.listen(Card.ADDRESS);
                BlockClient client = BlockClient.connect(server.localAddress())) {
            MemoryRegion region = server.domain().allocate(Workload.SIZE, Access.REMOTE_READ);
            long start = System.nanoTime();
            List<Export> exports =
                    Stream.generate(() -> server.export(region)).limit(count).toList();
            client.fetchAll(exports.stream().map(Export::ticket).toList())
                    .forEach(block -> block.join().close());
            exports.forEach(Export::close);
            return (double) (System.nanoTime() - start);
        }
    }
}
