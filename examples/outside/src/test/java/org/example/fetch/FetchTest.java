package org.example.fetch;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.github.verbs4j.Context;
import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.cm.CmOptions;
import io.github.verbs4j.cm.ConnectionManager;
import io.github.verbs4j.cm.Listener;
import io.github.verbs4j.junit.WithRdma;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.channels.Channels;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.example.outside.Addresses;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@WithRdma
@Timeout(60)
class FetchTest {
    private static final int RING = Fetcher.WINDOW * Fetcher.CHUNK;

    private final Context context;

    @AutoClose
    private final ConnectionManager manager = ConnectionManager.open();

    private final ByteArrayOutputStream fetched = new ByteArrayOutputStream();

    @TempDir
    private Path folder;

    FetchTest(Context context) {
        this.context = context;
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, Fetcher.CHUNK, Fetcher.CHUNK + 1, 2 * RING + 12_345})
    void fetchesEveryByte(int size) throws Exception {
        byte[] content = new byte[size];
        new Random(size).nextBytes(content);
        try (FileOffer offer = offer(content)) {
            assertEquals(size, fetch(offer.address(), size));
        }
        assertArrayEquals(content, fetched.toByteArray());
        assertEquals(0, context.registeredBytes());
    }

    @Test
    void refusesAFileOverTheLimit() throws Exception {
        try (FileOffer offer = offer(new byte[101])) {
            assertThrows(IOException.class, () -> fetch(offer.address(), 100));
        }
        assertEquals(0, fetched.size());
    }

    @Test
    void refusesAServerThatOffersNonsense() throws Exception {
        byte[] unknownKey = new RemoteBuffer(4096, 100, 1).toBytes();
        for (byte[] offer : List.of(new byte[0], unknownKey)) {
            CmOptions options = CmOptions.defaults().withPrivateData(offer);
            try (Listener listener = manager.listen(Addresses.anyPort(context), options);
                    ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
                Future<?> accepted = threads.submit(
                        () -> listener.accept(Duration.ofSeconds(20)).orElseThrow());
                assertThrows(IOException.class, () -> fetch(listener.localAddress(), 100));
                accepted.get();
            }
        }
        assertEquals(0, fetched.size());
    }

    private FileOffer offer(byte[] content) throws IOException {
        return new FileOffer(context, Files.write(folder.resolve("offered"), content), Addresses.anyPort(context));
    }

    private long fetch(InetSocketAddress server, long maxSize) throws IOException, InterruptedException {
        return Fetcher.fetch(manager, server, Channels.newChannel(fetched), maxSize);
    }
}
