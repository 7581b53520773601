package io.github.verbs4j.examples;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import io.github.verbs4j.Access;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.blocks.Block;
import io.github.verbs4j.blocks.BlockServer;
import io.github.verbs4j.blocks.ClusterBlockClient;
import io.github.verbs4j.blocks.Ticket;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;

/** One client fetches a number from each of two servers. Its argument is an address of this host's device. */
public final class ManyServers {
    private ManyServers() {}

    public static void main(String[] arguments) throws InterruptedException, ExecutionException {
        InetSocketAddress anyPort = new InetSocketAddress(arguments[0], 0);
        try (BlockServer one = BlockServer.listen(anyPort);
                BlockServer other = BlockServer.listen(anyPort)) {
            long sum = sum(Map.of(one.localAddress(), export(one, 40), other.localAddress(), export(other, 2)));
            System.out.println("The sum is " + sum);
        }
    }

    private static Ticket export(BlockServer server, int number) {
        MemoryRegion served = server.domain().allocate(Integer.BYTES, Access.REMOTE_READ);
        served.segment().set(JAVA_INT, 0, number);
        return server.export(served).ticket();
    }

    private static long sum(Map<InetSocketAddress, Ticket> tickets) throws InterruptedException, ExecutionException {
        try (ClusterBlockClient cluster = ClusterBlockClient.open()) {
            List<CompletableFuture<Block>> blocks = new ArrayList<>();
            tickets.forEach((server, ticket) -> blocks.add(cluster.at(server).fetch(ticket)));
            long sum = 0;
            for (CompletableFuture<Block> next : blocks) {
                try (Block block = next.get()) {
                    sum += block.segment().get(JAVA_INT, 0);
                }
            }
            return sum;
        }
    }
}
