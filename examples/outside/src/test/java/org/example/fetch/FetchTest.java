package org.example.fetch;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.github.verbs4j.blocks.BlockServer;
import io.github.verbs4j.junit.WithRdma;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@WithRdma
@Timeout(60)
class FetchTest {
    @ParameterizedTest
    @ValueSource(ints = {0, 1_234_567})
    void fetchesEveryByte(int size, BlockServer server, @TempDir Path folder) throws Exception {
        byte[] content = new byte[size];
        new Random(size).nextBytes(content);
        Path original = Files.write(folder.resolve("original"), content);
        Fetcher.fetch(server.localAddress(), Fetcher.offer(server, original), folder.resolve("copy"));
        assertEquals(-1, Files.mismatch(original, folder.resolve("copy")));
    }
}
