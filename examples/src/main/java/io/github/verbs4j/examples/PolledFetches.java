package io.github.verbs4j.examples;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import io.github.verbs4j.Access;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.blocks.BlockServer;
import io.github.verbs4j.blocks.Export;
import io.github.verbs4j.blocks.PollingBlockClient;
import io.github.verbs4j.blocks.Ticket;
import io.github.verbs4j.blocks.TransferHandler;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.LongAdder;

/** Serves 1,000 blocks, and fetches them on the main thread. Run it with an RDMA address of this host. */
public final class PolledFetches {
    private static final int BLOCKS = 1000;
    private static final long BLOCK_BYTES = 1024;

    private PolledFetches() {}

    public static void main(String[] arguments) throws Exception {
        try (BlockServer server = BlockServer.listen(new InetSocketAddress(arguments[0], 0))) {
            MemoryRegion served = server.domain().allocate(BLOCKS * BLOCK_BYTES, Access.REMOTE_READ);
            Export export = server.export(served);
            List<Ticket> tickets = new ArrayList<>();
            for (int block = 0; block < BLOCKS; block++) {
                served.segment().set(JAVA_INT, block * BLOCK_BYTES, block);
                tickets.add(export.slice(block * BLOCK_BYTES, BLOCK_BYTES));
            }
            System.out.println("The sum is " + sum(server.localAddress(), tickets));
        }
    }

    private static long sum(InetSocketAddress server, List<Ticket> tickets)
            throws InterruptedException, TimeoutException {
        try (PollingBlockClient client = PollingBlockClient.connect(server)) {
            MemoryRegion target = client.domain().allocate(tickets.size() * BLOCK_BYTES, Access.REMOTE_WRITE);
            LongAdder sum = new LongAdder();
            TransferHandler add = id -> sum.add(target.segment().get(JAVA_INT, id * BLOCK_BYTES));
            for (int id = 0; id < tickets.size(); id++) {
                client.fetch(id, tickets.get(id), target, id * BLOCK_BYTES, add);
            }
            client.awaitAll(Duration.ofSeconds(30));
            return sum.sum();
        }
    }
}
