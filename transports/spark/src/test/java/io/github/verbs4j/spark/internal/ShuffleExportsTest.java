package io.github.verbs4j.spark.internal;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.verbs4j.blocks.Block;
import io.github.verbs4j.blocks.BlockException;
import io.github.verbs4j.blocks.BlockServer;
import io.github.verbs4j.blocks.ClusterBlockClient;
import io.github.verbs4j.spark.internal.DataFile.Range;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Hosts;
import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Arrays;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@OnRig(Rig.MODEL)
class ShuffleExportsTest extends DeviceFixture {
    private static final int KIB = 1024;
    private static final int BUDGET = 1024 * KIB;
    private static final byte[] LARGE = random(4 * BUDGET, 1);

    @TempDir
    Path folder;

    private ShuffleExports exports;
    private ClusterBlockClient reader;

    private void open(Model.Quirk... quirks) throws InterruptedException {
        Model.setQuirks(quirks);
        exports = new ShuffleExports(BlockServer.builder(), InetAddress.ofLiteral(Hosts.ROCE), BUDGET);
        reader = ClusterBlockClient.open();
    }

    @AfterEach
    void close() {
        reader.close();
        exports.close();
    }

    private Path file(String name, byte[] bytes) throws Exception {
        return Files.move(
                Files.write(folder.resolve("part"), bytes), folder.resolve(name), StandardCopyOption.ATOMIC_MOVE);
    }

    private static Range range(int shuffle, Path file, long offset, long length) throws IOException {
        return new Range(DataFile.asItIsNow(shuffle, file), offset, length);
    }

    /** As a reducer gets it. */
    private Grant grant(Range... blocks) throws Exception {
        return Grant.read(
                exports.grant(Stream.of(blocks).map(Optional::of).toList()).toBytes(), blocks.length);
    }

    private byte[] read(Grant grant, int index) throws Exception {
        try (Block block = result(
                reader.at(grant.server()).fetch(grant.tickets().get(index).orElseThrow()))) {
            return block.segment().toArray(JAVA_BYTE);
        }
    }

    @Test
    void aDeviceThatPagesPinsNothingAndTakesOneKeyForAFile() throws Exception {
        open();
        Path file = file("a", LARGE);
        long pinned = Model.pinnedBytes();
        int objects = Model.liveObjects();
        Grant grant = grant(range(0, file, 5, 100), range(0, file, 105, 3 * BUDGET));
        assertThat(Model.pinnedBytes()).isEqualTo(pinned);
        assertThat(Model.liveObjects()).isEqualTo(objects + 1);
        assertThat(grant.lease()).isEqualTo(Grant.NO_LEASE);
        assertThat(read(grant, 0)).isEqualTo(Arrays.copyOfRange(LARGE, 5, 105));
    }

    @Test
    void oneThatDoesNotPinsLargeBlocksWithinTheBudgetUntilTheirLeaseComesBack() throws Exception {
        open(Model.Quirk.NO_PAGING);
        Path file = file("a", LARGE);
        Range large = range(0, file, 7, 400 * KIB);
        long pinned = Model.pinnedBytes();
        Grant first = grant(large, range(0, file, 0, 100), large, large);
        assertThat(first.tickets()).extracting(Optional::isPresent).containsExactly(true, false, true, false);
        assertThat(Model.pinnedBytes() - pinned).isBetween(800L * KIB, (long) BUDGET);
        assertThat(read(first, 2)).isEqualTo(Arrays.copyOfRange(LARGE, 7, 7 + 400 * KIB));
        exports.release(first.lease());
        exports.release(first.lease());
        assertThat(grant(large, large, large).tickets())
                .extracting(Optional::isPresent)
                .containsExactly(true, true, false);
    }

    @Test
    void wholeFilesTakeHalfTheBudgetAndRemovingTheirShuffleFreesOnlyThose() throws Exception {
        open(Model.Quirk.NO_PAGING);
        byte[] bytes = random(200 * KIB, 2);
        Range[] blocks = new Range[3];
        for (int shuffle = 0; shuffle < blocks.length; shuffle++) {
            blocks[shuffle] = range(shuffle, file("of" + shuffle, bytes), 0, 10);
        }
        Grant before = grant(blocks);
        Grant leased = grant(range(0, file("large", LARGE), 0, 200 * KIB));
        assertThat(before.tickets()).extracting(Optional::isPresent).containsExactly(true, true, false);
        exports.remove(0);
        assertThatThrownBy(() -> read(before, 0)).hasCauseInstanceOf(BlockException.class);
        assertThatThrownBy(() -> read(leased, 0)).hasCauseInstanceOf(BlockException.class);
        assertThat(read(before, 1)).isEqualTo(Arrays.copyOf(bytes, 10));
        assertThat(read(grant(blocks[2]), 0)).isEqualTo(Arrays.copyOf(bytes, 10));
    }

    @Test
    @Tag("thorough")
    void noMoreKeysAreTakenThanTheManualStates() throws Exception {
        open();
        Range[] blocks = new Range[16_385];
        for (int map = 0; map < blocks.length; map++) {
            blocks[map] = range(0, Files.write(folder.resolve("of" + map), new byte[1]), 0, 1);
        }
        assertThat(grant(blocks).tickets().indexOf(Optional.empty())).isEqualTo(16_384);
    }

    @Test
    void aFileThatHasBeenReplacedIsNotServedFromItsOldMapping() throws Exception {
        open();
        for (int version = 0; version < 3; version++) {
            byte[] bytes = random(100, version);
            assertThat(read(grant(range(0, file("a", bytes), 0, 100)), 0)).isEqualTo(bytes);
        }
    }

    @Test
    void itServesAgainAfterItsDeviceHasBeenReset() throws Exception {
        open();
        Range block = range(0, file("a", random(100, 1)), 0, 100);
        Grant old = grant(block);
        Model.removeDevice();
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        while (grant(block).tickets().equals(old.tickets()) && System.nanoTime() - deadline < 0) {
            Thread.sleep(10);
        }
        assertThat(read(grant(block), 0)).isEqualTo(random(100, 1));
    }
}
