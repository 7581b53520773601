package io.github.verbs4j.examples;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import io.github.verbs4j.Access;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.blocks.Block;
import io.github.verbs4j.blocks.BlockClient;
import io.github.verbs4j.blocks.BlockServer;
import io.github.verbs4j.blocks.Export;
import io.github.verbs4j.blocks.Ticket;
import io.github.verbs4j.stream.RdmaChannel;
import io.github.verbs4j.stream.RdmaServerChannel;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** A shuffle of 1,000 blocks. Run {@code map HOST PORT} in one process, and then {@code reduce HOST PORT}. */
public final class Shuffle {
    private static final int BLOCKS = 1000;
    private static final int BLOCK_BYTES = 1024;

    private Shuffle() {}

    public static void main(String[] arguments) throws Exception {
        InetSocketAddress mapper = new InetSocketAddress(arguments[1], Integer.parseInt(arguments[2]));
        System.out.println(arguments[0].equals("map") ? map(mapper) : reduce(mapper));
    }

    private static String map(InetSocketAddress address) throws Exception {
        try (BlockServer server = BlockServer.listen(address);
                RdmaServerChannel rpc = RdmaServerChannel.listen(nextTo(address))) {
            MemoryRegion output = server.domain().allocate(BLOCKS * BLOCK_BYTES, Access.REMOTE_READ);
            Export export = server.export(output);
            ByteBuffer tickets = ByteBuffer.allocate(BLOCKS * Ticket.BYTES);
            for (long block = 0; block < BLOCKS; block++) {
                output.segment().set(JAVA_INT, block * BLOCK_BYTES, (int) block);
                tickets.put(export.slice(block * BLOCK_BYTES, BLOCK_BYTES).toBytes());
            }
            System.out.println("Mapped");
            try (RdmaChannel reducer = rpc.accept()) {
                reducer.outputStream().write(tickets.array());
                return reducer.inputStream().read() < 0 ? "The reducer has finished" : "Unexpected answer";
            }
        }
    }

    private static String reduce(InetSocketAddress mapper) throws Exception {
        try (RdmaChannel rpc = RdmaChannel.connect(nextTo(mapper));
                BlockClient client = BlockClient.connect(mapper)) {
            ByteBuffer message = ByteBuffer.wrap(rpc.inputStream().readNBytes(BLOCKS * Ticket.BYTES));
            Stream<Ticket> tickets = Stream.generate(() -> Ticket.readFrom(message));
            long sum = 0;
            for (CompletableFuture<Block> next :
                    client.fetchAll(tickets.limit(BLOCKS).toList())) {
                try (Block block = next.get()) {
                    sum += block.segment().get(JAVA_INT, 0);
                }
            }
            return "The sum is " + sum;
        }
    }

    private static InetSocketAddress nextTo(InetSocketAddress address) {
        return new InetSocketAddress(address.getAddress(), address.getPort() + 1);
    }
}
