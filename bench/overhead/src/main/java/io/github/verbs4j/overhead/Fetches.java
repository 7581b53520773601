package io.github.verbs4j.overhead;

import io.github.verbs4j.Access;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.blocks.Block;
import io.github.verbs4j.blocks.BlockClient;
import io.github.verbs4j.blocks.BlockServer;
import io.github.verbs4j.blocks.Export;
import io.github.verbs4j.blocks.Ticket;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Gatherers;
import java.util.stream.LongStream;

/**
 * Fetches blocks in calls of 64 tickets, and closes each as it comes. A client has a thread of its own, so the model
 * runs beside it, and its copying is part of the time, as it is in C.
 */
final class Fetches implements Workload {
    private static final int CALL = 64;

    private final int blocks;
    private final BlockClient client;
    private final List<List<Ticket>> calls;
    private final List<List<CompletableFuture<Block>>> answers = new ArrayList<>();

    Fetches(int blocks, long size) {
        this.blocks = blocks;
        ProtectionDomain domain = Card.open();
        Card.setPaused(false);
        try {
            BlockServer server = BlockServer.builder().domain(domain).listen(Card.ADDRESS);
            Export export = server.export(domain.allocate(blocks * size, Access.REMOTE_READ));
            calls = LongStream.range(0, blocks)
                    .mapToObj(block -> export.slice(block * size, size))
                    .gather(Gatherers.windowFixed(CALL))
                    .toList();
            client = BlockClient.builder().domain(domain).connect(server.localAddress());
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    @Override
    public void complete() {}

    @Override
    public void run() {
        for (List<Ticket> call : calls) {
            answers.add(client.fetchAll(call));
        }
        for (List<CompletableFuture<Block>> answer : answers) {
            for (CompletableFuture<Block> block : answer) {
                block.join().close();
            }
        }
        answers.clear();
    }

    @Override
    public int messages() {
        return blocks;
    }
}
