package io.github.verbs4j.safety;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.github.verbs4j.Access;
import io.github.verbs4j.CompletionChannel;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Lowers {@code vm.max_map_count} to a little more than the JVM has. */
@OnRig(value = Rig.VM, mainVmOnly = true)
class MappingLimitTest extends DeviceFixture {
    private static final Path SETTING = Path.of("/proc/sys/vm/max_map_count");
    private static final int ROOM = 500;

    private String usualLimit;
    private int limit;

    private static int mappings() throws IOException {
        return Files.readAllLines(Path.of("/proc/self/maps")).size();
    }

    @BeforeEach
    void lowerLimit() throws Exception {
        usualLimit = Files.readAllLines(SETTING).getFirst();
        limit = mappings() + ROOM;
        Files.writeString(SETTING, Integer.toString(limit));
        // The library trusts what it last read for a second.
        Thread.sleep(1100);
    }

    @AfterEach
    void restoreLimit() throws IOException {
        Files.writeString(SETTING, usualLimit);
    }

    private <T> List<T> untilRefused(Supplier<T> source) {
        List<T> made = new ArrayList<>();
        assertThatExceptionOfType(VerbsException.class)
                .isThrownBy(() -> {
                    while (made.size() < limit) {
                        made.add(source.get());
                    }
                })
                .withMessageContainingAll("limit of " + limit + " memory mappings", "sysctl vm.max_map_count");
        return made;
    }

    @Test
    void filesAreRefusedWhileAConnectionCanStillReadThem(@TempDir Path scratch) throws Exception {
        Path file = Files.write(scratch.resolve("data"), random(100, 1));
        List<MemoryRegion> files = untilRefused(() -> domain.map(file, Access.REMOTE_READ));
        assertThat(files).hasSizeGreaterThan(ROOM / 2);

        MemoryRegion target = blank(100);
        RcQueuePair pair = link().near();
        pair.read(1, target, 0, 100, files.getLast().remoteBuffer(), 0);
        succeed(pair.sendCompletions());
        assertThat(bytes(target)).isEqualTo(random(100, 1));

        files.subList(0, 50).forEach(MemoryRegion::close);
        assertThat(bytes(domain.map(file))).isEqualTo(random(100, 1));
    }

    @Test
    void regionsAreRefusedThoughTheKernelMergesThem() throws Exception {
        List<MemoryRegion> regions = untilRefused(() -> domain.allocate(1));
        assertThat(regions).hasSizeGreaterThan(ROOM / 2);
        for (int i = 0; i < regions.size(); i += 2) {
            regions.get(i).close();
        }
        assertThat(mappings()).isLessThan(limit);
        assertThat(bytes(filled(random(100, 1)))).isEqualTo(random(100, 1));
    }

    @Test
    void queuesAreRefusedWhileTheJvmCanStillStartAThread() throws Exception {
        CompletionChannel channel = context.createCompletionChannel();
        assertThat(untilRefused(
                        () -> context.completionQueue(1).channel(channel).create()))
                .hasSizeGreaterThan(ROOM / 2);
        assertThat(result(inBackground(MappingLimitTest::mappings))).isLessThan(limit);
    }
}
