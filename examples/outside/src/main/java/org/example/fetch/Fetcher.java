package org.example.fetch;

import io.github.verbs4j.blocks.BlockClient;
import io.github.verbs4j.blocks.BlockServer;
import io.github.verbs4j.blocks.Export;
import io.github.verbs4j.blocks.Ticket;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.concurrent.ExecutionException;

/** Copies a file from one process to another, without the server's CPU. */
public final class Fetcher {
    private Fetcher() {}

    /** The ticket can travel by any means. It is good until the server closes. */
    public static byte[] offer(BlockServer server, Path file) {
        Export export = server.export(file);
        return export.ticket().toBytes();
    }

    /** The copy must not exist yet. */
    public static void fetch(InetSocketAddress server, byte[] ticket, Path copy)
            throws IOException, InterruptedException, ExecutionException {
        try (BlockClient client = BlockClient.connect(server);
                FileChannel file = FileChannel.open(copy, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE)) {
            client.fetch(Ticket.fromBytes(ticket), file, 0).get();
        }
    }
}
