package org.example.rpc;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.github.verbs4j.Context;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.cm.Connection;
import io.github.verbs4j.cm.ConnectionManager;
import io.github.verbs4j.junit.WithRdma;
import java.io.IOException;
import java.time.Duration;
import java.util.Collections;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.Phaser;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.UnaryOperator;
import org.example.outside.Addresses;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@WithRdma
@Timeout(60)
class RpcTest {
    private static final Duration TIMEOUT = Duration.ofSeconds(20);

    private final Context context;

    @AutoClose
    private final ConnectionManager manager;

    RpcTest(ProtectionDomain domain) {
        context = domain.context();
        manager = ConnectionManager.open(domain);
    }

    @Test
    void servesSeveralClientsAtOnce() throws Exception {
        int clients = 4;
        // No call is answered until every client has one in progress.
        Phaser together = new Phaser(clients);
        UnaryOperator<byte[]> service = request -> {
            together.arriveAndAwaitAdvance();
            return reverse(request);
        };
        try (RpcServer server = new RpcServer(manager, Addresses.anyPort(context), TIMEOUT, service);
                ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            Callable<Void> conversation = () -> {
                try (RpcClient client = RpcClient.connect(manager, server.address(), TIMEOUT)) {
                    for (int size : new int[] {0, 1, 1025, RpcClient.MAX_MESSAGE}) {
                        byte[] request = new byte[size];
                        ThreadLocalRandom.current().nextBytes(request);
                        assertArrayEquals(reverse(request), client.call(request));
                    }
                    return null;
                }
            };
            for (Future<Void> outcome : threads.invokeAll(Collections.nCopies(clients, conversation))) {
                outcome.get();
            }
        }
        assertEquals(0, context.registeredBytes());
    }

    @Test
    void dropsAClientThatVanishesWithoutAWord() throws Exception {
        try (RpcServer server = reversingServer(Duration.ofSeconds(1));
                Connection vanishing = manager.connect(server.address())) {
            vanishing.queuePair().reset();
            awaitNoClients(server);
            assertServes(server);
        }
    }

    @Test
    void dropsAClientThatSendsTooMuch() throws Exception {
        try (RpcServer server = reversingServer(Duration.ofHours(1));
                Connection greedy = manager.connect(server.address());
                MemoryRegion message = greedy.domain().allocate(RpcClient.MAX_MESSAGE + 1)) {
            greedy.queuePair().send(0, message, 0, (int) message.size());
            awaitNoClients(server);
            assertServes(server);
        }
    }

    @Test
    void closingDisconnectsClientsAndFreesTheirMemory() throws Exception {
        RpcServer server = reversingServer(Duration.ofHours(1));
        try (RpcClient client = RpcClient.connect(manager, server.address(), TIMEOUT)) {
            assertArrayEquals(new byte[] {2, 1}, client.call(new byte[] {1, 2}));
            server.close();
            assertEquals(0, server.clients());
            assertThrows(IOException.class, () -> client.call(new byte[1]));
            assertEquals(0, context.registeredBytes());
        }
    }

    private RpcServer reversingServer(Duration patience) {
        return new RpcServer(manager, Addresses.anyPort(context), patience, RpcTest::reverse);
    }

    private void assertServes(RpcServer server) throws Exception {
        try (RpcClient client = RpcClient.connect(manager, server.address(), TIMEOUT)) {
            assertArrayEquals(new byte[] {3, 2, 1}, client.call(new byte[] {1, 2, 3}));
        }
    }

    private static void awaitNoClients(RpcServer server) throws InterruptedException {
        while (server.clients() > 0) {
            Thread.sleep(20);
        }
    }

    private static byte[] reverse(byte[] bytes) {
        byte[] reversed = new byte[bytes.length];
        for (int i = 0; i < bytes.length; i++) {
            reversed[i] = bytes[bytes.length - 1 - i];
        }
        return reversed;
    }
}
