package io.github.verbs4j.overhead;

import io.github.verbs4j.Access;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.blocks.BlockClient;
import io.github.verbs4j.blocks.BlockServer;
import io.github.verbs4j.blocks.Export;
import io.github.verbs4j.blocks.PollingBlockClient;
import io.github.verbs4j.blocks.Ticket;
import io.github.verbs4j.blocks.TransferHandler;
import java.util.stream.LongStream;

/**
 * Fetches blocks of 4 KiB into one region, and polls until all have come, as C does. The model runs beside it, so its
 * copying is part of the time.
 */
final class PolledFetches implements Workload {
    private static final long BLOCK = 4 << 10;

    private final PollingBlockClient client;
    private final Ticket[] tickets;
    private final MemoryRegion target;

    private int arrived;
    private final TransferHandler onArrival = _ -> arrived++;

    PolledFetches() {
        ProtectionDomain domain = Card.open();
        Card.setPaused(false);
        try {
            BlockServer server = BlockServer.builder().domain(domain).listen(Card.ADDRESS);
            MemoryRegion source = domain.allocate(MESSAGES * BLOCK, Access.REMOTE_READ);
            source.segment().fill((byte) 1);
            Export export = server.export(source);
            tickets = LongStream.range(0, MESSAGES)
                    .mapToObj(block -> export.slice(block * BLOCK, BLOCK))
                    .toArray(Ticket[]::new);
            target = domain.allocate(MESSAGES * BLOCK, Access.LOCAL_WRITE);
            client = BlockClient.builder().domain(domain).connectPolling(server.localAddress());
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    @Override
    public void complete() {}

    @Override
    public void run() {
        arrived = 0;
        for (int block = 0; block < MESSAGES; block++) {
            client.fetch(block, tickets[block], target, block * BLOCK, onArrival);
        }
        while (arrived < MESSAGES) {
            client.poll();
        }
    }
}
