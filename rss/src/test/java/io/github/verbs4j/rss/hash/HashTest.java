package io.github.verbs4j.rss.hash;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.github.verbs4j.flow.Protocol;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvFileSource;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class HashTest {
    private static InetSocketAddress at(String address, int port) {
        return new InetSocketAddress(InetAddress.ofLiteral(address), port);
    }

    @ParameterizedTest
    @CsvFileSource(resources = "/toeplitz-vectors.tsv", delimiter = '\t', numLinesToSkip = 2)
    void matchesThePublishedValues(
            String source,
            int sourcePort,
            String destination,
            int destinationPort,
            String ofAddresses,
            String withPorts) {
        Toeplitz toeplitz = new Toeplitz(RssKey.standard());
        FlowKey flow = FlowKey.of(Protocol.TCP, at(source, sourcePort), at(destination, destinationPort));
        assertThat(toeplitz.hash(flow)).isEqualTo(HexFormat.fromHexDigits(withPorts));
        assertThat(toeplitz.hash(flow.addressesOnly())).isEqualTo(HexFormat.fromHexDigits(ofAddresses));
    }

    @ParameterizedTest
    @CsvSource({"192.0.2.1,198.51.100.77", "2001:db8::1,2001:db8:5::fe"})
    void onlyTheSymmetricKeyHashesBothDirectionsAlike(String one, String other) {
        FlowKey there = FlowKey.of(Protocol.UDP, at(one, 1234), at(other, 53));
        FlowKey back = FlowKey.of(Protocol.UDP, at(other, 53), at(one, 1234));
        assertThat(new Toeplitz(RssKey.symmetric()).hash(there)).isEqualTo(new Toeplitz(RssKey.symmetric()).hash(back));
        assertThat(new Toeplitz(RssKey.standard()).hash(there))
                .isNotEqualTo(new Toeplitz(RssKey.standard()).hash(back));
    }

    @Test
    void keysAreReadAsPeopleWriteThem() {
        RssKey key = RssKey.random();
        String colons = key.toString();
        assertThat(List.of(
                        colons,
                        colons.toUpperCase(Locale.ROOT),
                        " 0x" + colons.replace(":", "") + "\r\n",
                        "0x" + colons.replace(":", ", 0x"),
                        colons + ":01:02:03",
                        "RX flow hash indirection table for eth0 with 2 RX ring(s):\n    0:  0  1\nRSS hash key:\n"
                                + colons + "\nRSS hash function:\n    toeplitz: on\n"))
                .extracting(RssKey::parse)
                .containsOnly(key)
                .doesNotContain(RssKey.random());
        assertThatIllegalArgumentException()
                .isThrownBy(() -> RssKey.parse("6d:5a"))
                .withMessageContaining("at least 40 bytes, not 2");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> RssKey.parse(colons + "zz"))
                .withMessageContaining("hex digits");
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 7, 64, 100, 1023, 1024})
    void evenTableIsAPowerOfTwoAndLeavesNoQueueOut(int queues) {
        RssTable table = RssTable.even(queues);
        assertThat(Integer.bitCount(table.size())).isEqualTo(1);
        assertThat(shares(table)).hasSize(queues).allMatch(share -> share - table.size() / queues <= 1 && share > 0);
    }

    @Test
    void weightsGiveTheirShares() {
        assertThat(shares(RssTable.weighted(5, 0, 2, 1))).containsExactly(80L, 0L, 32L, 16L);
        assertThatIllegalArgumentException().isThrownBy(() -> RssTable.weighted(0, 0));
        assertThatIllegalArgumentException().isThrownBy(() -> RssTable.weighted(3, -1));
        assertThatIllegalArgumentException().isThrownBy(() -> RssTable.even(0));
    }

    private static List<Long> shares(RssTable table) {
        return IntStream.range(0, table.queueCount())
                .mapToObj(queue -> IntStream.range(0, table.size())
                        .filter(entry -> table.queueFor(entry) == queue)
                        .count())
                .toList();
    }

    @Test
    void tablesAndFlowsAreValues() {
        InetAddress one = InetAddress.ofLiteral("192.0.2.1");
        InetAddress two = InetAddress.ofLiteral("192.0.2.2");
        assertThat(FlowKey.of(one, two))
                .isEqualTo(FlowKey.of(one, two))
                .hasSameHashCodeAs(FlowKey.of(one, two))
                .isNotEqualTo(FlowKey.of(two, one));
        assertThat(RssTable.even(3))
                .isEqualTo(RssTable.even(3))
                .hasSameHashCodeAs(RssTable.even(3))
                .isNotEqualTo(RssTable.weighted(1, 1, 2));
    }
}
