package io.github.verbs4j.blocks.internal.server;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SpareMemoryTest {
    @TempDir
    Path root;

    private void write(String file, String text) throws IOException {
        Path path = root.resolve(file);
        Files.createDirectories(path.getParent());
        Files.writeString(path, text);
    }

    @BeforeEach
    void describeTheHost() throws IOException {
        write("proc/meminfo", "MemTotal:       9000 kB\nMemAvailable:   4000 kB\n");
    }

    @Test
    void theTightestControlGroupAboveTheProcessCounts() throws IOException {
        write("proc/self/cgroup", "0::/pod/server\n");
        write("sys/fs/cgroup/pod/server/memory.max", "max\n");
        write("sys/fs/cgroup/pod/memory.max", "1000000\n");
        write("sys/fs/cgroup/pod/memory.stat", "anon 300000\nfile 650000\nanon_thp 5\nshmem 20000\n");
        assertThat(new SpareMemory(root).bytes()).isEqualTo(680_000);
    }

    @Test
    void aContainerOnTheFirstVersionFindsItsGroupAtTheTop() throws IOException {
        write("proc/self/cgroup", "5:cpu,cpuacct:/other\n4:memory:/docker/0123\n");
        write("sys/fs/cgroup/memory/memory.limit_in_bytes", "500000\n");
        write("sys/fs/cgroup/memory/memory.stat", "rss 1\ntotal_rss 100000\n");
        assertThat(new SpareMemory(root).bytes()).isEqualTo(400_000);
    }

    @Test
    void filesArePinnedUpToThreeQuartersOfItAndEachRangeCountsOnce() {
        PinnedFiles pinned = new PinnedFiles(new SpareMemory(root));
        PinnedFiles.Claim first = pinned.newClaim("a", 0, 2000 << 10);
        PinnedFiles.Claim again = pinned.newClaim("a", 0, 2000 << 10);
        PinnedFiles.Claim other = pinned.newClaim("b", 0, 1001 << 10);
        assertThat(first.tryTake()).isTrue();
        assertThat(again.tryTake()).isTrue();
        first.release();
        first.release();
        assertThat(other.tryTake()).isFalse();
        again.release();
        assertThat(other.tryTake()).isTrue();
    }
}
