package io.github.verbs4j.checks;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.address.Gid;
import io.github.verbs4j.address.Mtu;
import io.github.verbs4j.address.QueuePairAddress;
import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.address.Transport;
import io.github.verbs4j.testing.Rig;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Every release reads what an earlier one sent or stored. */
class WireSamplesTest {
    @Test
    void addressesOfVersionOneReadWhole() throws IOException {
        assertThat(rows("v1/queue-pair-address.tsv"))
                .isNotEmpty()
                .allSatisfy(row -> assertThat(
                                QueuePairAddress.fromBytes(HexFormat.of().parseHex(row[0])))
                        .isEqualTo(QueuePairAddress.builder(Integer.decode(row[1]))
                                .sequenceNumber(Integer.decode(row[2]))
                                .lid(Integer.decode(row[3]))
                                .gid(Gid.of(InetAddress.ofLiteral(row[4])))
                                .mtu(Mtu.valueOf("MTU_" + row[5]))
                                .readDepth(Integer.decode(row[6]))
                                .queueKey(Integer.decode(row[7]))
                                .transport(Transport.valueOf(row[8]))
                                .build()));
    }

    @Test
    void buffersOfVersionOneReadWhole() throws IOException {
        assertThat(rows("v1/remote-buffer.tsv"))
                .isNotEmpty()
                .allSatisfy(row -> assertThat(
                                RemoteBuffer.fromBytes(HexFormat.of().parseHex(row[0])))
                        .isEqualTo(new RemoteBuffer(Long.decode(row[1]), Long.decode(row[2]), Integer.decode(row[3]))));
    }

    private static List<String[]> rows(String sample) throws IOException {
        return Files.readAllLines(Rig.root().resolve("docs/samples", sample)).stream()
                .filter(line -> !line.startsWith("#"))
                .map(line -> line.split("\t"))
                .toList();
    }
}
