package io.github.verbs4j.internal.memory;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.bindings.Platform;
import io.github.verbs4j.internal.support.Undo;
import io.github.verbs4j.testing.OnRig;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.OptionalLong;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** These need no device, but the rigs differ in the size of a page. */
@OnRig
class MappingTest {
    @ParameterizedTest
    @ValueSource(ints = {0, 5001, 20_000, 65_535, 65_536, 70_000})
    void privateFileIsMappedFromAnyOffset(int offset, @TempDir Path scratch) throws Exception {
        byte[] data = new byte[80_000];
        new Random(offset).nextBytes(data);
        Path file = Files.write(scratch.resolve("data"), data);
        try (Undo release = new Undo()) {
            Mapping mapping = Mapping.privateFile(file, offset, OptionalLong.empty(), release);
            MemorySegment mapped = MemorySegment.ofAddress(mapping.address()).reinterpret(mapping.size());
            assertThat(mapped.toArray(ValueLayout.JAVA_BYTE)).isEqualTo(Arrays.copyOfRange(data, offset, data.length));
        }
    }

    @Test
    void pageSizeIsTheOneThatTheKernelGaveTheProcess() throws Exception {
        long[] pairs = MemorySegment.ofArray(Files.readAllBytes(Path.of("/proc/self/auxv")))
                .toArray(ValueLayout.JAVA_LONG_UNALIGNED);
        long pageSizeKey = 6;
        int at = 0;
        while (pairs[at] != pageSizeKey) {
            at += 2;
        }
        assertThat(Platform.pageSize()).isEqualTo(pairs[at + 1]);
    }
}
