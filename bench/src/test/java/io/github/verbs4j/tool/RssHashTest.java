package io.github.verbs4j.tool;

import static io.github.verbs4j.testing.Frames.at;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import io.github.verbs4j.rss.hash.RssKey;
import io.github.verbs4j.testing.Captures;
import io.github.verbs4j.testing.Frames;
import io.github.verbs4j.testing.Program;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.function.IntUnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.CRC32;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The hashes here are Microsoft's published values. */
class RssHashTest {
    /** Their hashes end in 8, a and f. */
    private static final List<byte[]> FRAMES = List.of(
            Frames.udp(at("66.9.149.187", 2794), at("161.142.100.80", 1766)),
            Frames.udp(at("199.92.111.2", 14_230), at("65.69.140.83", 4739)),
            Frames.udp(at("3ffe:1900:4545:3:200:f8ff:fe21:67cf", 44_251), at("fe80::200:f8ff:fe21:67cf", 38_024)));

    @TempDir
    Path folder;

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        66.9.149.187:2794 161.142.100.80:1766 --queues 16|51ccc178|8 of 16|66.9.149.187:2794 to 161.142.100.80:1766
        66.9.149.187.2794 161.142.100.80.1766:|51ccc178|0 of 4|66.9.149.187:2794 to 161.142.100.80:1766
        66.9.149.187 161.142.100.80:|323e8fc2|2 of 4|66.9.149.187 to 161.142.100.80, with no ports
        [3ffe:2501:200:1fff::7]:2794 [3ffe:2501:200:3::1%eth9]:1766 --queues 3|40207d3d|1 of 3|0:0:0:1]:1766
        3ffe:2501:200:1fff::7.2794 3ffe:2501:200:3::1.1766:|40207d3d|1 of 4|0:0:0:1]:1766
        3ffe:501:8::260:97ff:fe40:efab [ff02::1]|0f0c461c|0 of 4|no ports (a port is written [address]:port)
        """)
    void printsTheHashTheQueueAndWhatItHashed(String arguments, String hash, String queue, String flow) {
        assertThat(Invocation.of("rss_hash " + arguments).succeed())
                .startsWith("hash " + hash + "\nqueue " + queue + "\nflow ")
                .endsWith(flow + "\n");
    }

    @Test
    void jsonShowsAPortThatWasTakenForPartOfAnAddress() {
        assertThat(Invocation.of("rss_hash 2001:db8::1:5000 ::2 --json").json().get("source"))
                .hasToString("{\"address\":\"2001:db8:0:0:0:0:1:5000\",\"port\":null}");
    }

    @ParameterizedTest
    @CsvSource({
        "192.0.2.1:80 192.0.2.2, both ends",
        "192.0.2.1 ::1, both IPv6",
        "10.1 localhost, not an address",
        "192.0.2.1.https 192.0.2.2.80, not an address",
        "192.0.2.1:65536 192.0.2.2:1, A port",
        "::1 ::2 --key 6d5a, at least 40 bytes",
        "::1 ::2 --queues 0, --queues",
        "::1, a source and a destination",
        "::1 ::2 --pcap x, either"
    })
    void badUsageIsNamed(String arguments, String words) {
        Invocation.of("rss_hash " + arguments).failWith(2, words);
    }

    private static String listing(int rings, int entries, IntUnaryOperator queue) {
        return "RX flow hash indirection table for eth0 with " + rings + " RX ring(s):"
                + IntStream.range(0, entries)
                        .mapToObj(
                                i -> (i % 8 == 0 ? "\n%5d: ".formatted(i) : "") + " %5d".formatted(queue.applyAsInt(i)))
                        .collect(Collectors.joining())
                + "\nRSS hash key:\n" + RssKey.standard()
                + "\nRSS hash function:\n    toeplitz: on\n    xor: off\n    crc32: off\n"
                + "RSS input transformation:\n    symmetric-xor: off\n";
    }

    /** The flow has entry 106 of 128. */
    private static Invocation withKey(String key, String... flags) {
        return Invocation.ofWords(Stream.concat(
                        Stream.of("rss_hash", "199.92.111.2:14230", "65.69.140.83:4739", "--key", key),
                        Stream.of(flags))
                .toArray(String[]::new));
    }

    @Test
    void tableOfEthtoolAppliesHoweverItWasPasted() {
        String blocks = listing(8, 128, i -> i / 16);
        assertThat(List.of(
                        withKey(blocks),
                        withKey(blocks, "--queues", "8"),
                        withKey(blocks.replace("\n", "\r\n")),
                        withKey(blocks.replaceAll("\\s+", " ")),
                        withKey("$ ethtool -x eth0\n" + blocks)))
                .allMatch(run ->
                        run.succeed().contains("queue 6 of 8") && run.err().isEmpty());
        Invocation replaced = withKey(blocks, "--queues", "4");
        assertThat(replaced.succeed()).contains("queue 2 of 4");
        assertThat(replaced.err()).contains("warning", "8 queues");
    }

    @Test
    void listingThatWouldGiveAWrongQueueIsRefused() {
        String plain = listing(4, 128, i -> i % 4);
        withKey(plain.replace("toeplitz: on", "toeplitz: off").replace(" xor: off", " xor: on"))
                .failWith(1, "hashes with xor");
        withKey(plain.replace("symmetric-xor: off", "symmetric-xor: on")).failWith(1, "symmetric-xor");
        withKey(plain.replaceFirst("\n +16:.*", "")).failWith(2, "all of its rows");
        withKey(plain.substring(plain.indexOf('\n'))).failWith(2, "not their heading");
        withKey(plain.replace("\n   64:", "\n--More--\n   64:")).failWith(2, "'--more--' after 64 entries");
        withKey(plain + listing(8, 128, i -> i / 16)).failWith(2, "more than one listing");
        withKey(listing(3, 24, i -> i % 3)).failWith(2, "power of two");
    }

    private Path capture() throws Exception {
        return Captures.write(folder.resolve("in.pcap"), Captures.ETHERNET, FRAMES);
    }

    private static void assertSpread(Path file, int times) {
        JsonObject spread = Invocation.of("rss_hash --json --pcap " + file).json();
        assertThat(spread.getAsJsonArray("queues").asList())
                .extracting(queue -> queue.getAsJsonObject().get("bytes").getAsInt())
                .containsExactly(60 * times, 0, 60 * times, 80 * times);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "cp $in $out",
                "editcap -F pcap $in $out",
                "editcap -F nsecpcap $in $out",
                "editcap -F pcapng -a 2:remark --capture-comment remark $in $out",
                "editcap -s 64 $in $out",
                "editcap -F pcapng $in - | gzip >$out",
                "tcpdump -r - -w - <$in >$out"
            })
    void filesAreReadAsOtherProgramsWriteThem(String command) throws Exception {
        Program.shell("in=" + capture() + " out=" + folder.resolve("out") + "; " + command);
        assertSpread(folder.resolve("out"), 1);
    }

    /** tshark confirms that each header is right for its link type. {@code TYPE} stands for the EtherType. */
    @ParameterizedTest
    @CsvSource({
        "113, 0000000100060200000000010000TYPE",
        "276, TYPE000000000002000100060200000000010000",
        "101, ''",
        "242, ROUTETYPE0000",
        "108, FAMILY"
    })
    void otherLinksAreReadAloneAndBesideEthernet(int linkType, String header) throws Exception {
        Path file = Captures.write(
                folder.resolve("other"),
                linkType,
                FRAMES.stream()
                        .map(HexFormat.of()::formatHex)
                        .map(hex -> header.replace("TYPE", hex.substring(24, 28))
                                        .replace("ROUTE", "00".repeat(40))
                                        .replace("FAMILY", hex.startsWith("0800", 24) ? "00000002" : "00000018")
                                + hex.substring(28))
                        .map(HexFormat.of()::parseHex)
                        .toList());
        assertThat(Captures.tshark(file, "udp.srcport"))
                .extracting(packet -> packet.get("udp.srcport"))
                .containsExactly("2794", "14230", "44251");
        assertSpread(file, 1);

        Path sections = folder.resolve("sections");
        Program.shell("cd " + folder + "; mergecap -w both other " + capture()
                + "; editcap -F pcapng other alone; cat both alone >sections");
        assertSpread(sections, 3);
    }

    @Test
    void packetsOfAnUnknownLinkAreCountedAndPassedOver() throws Exception {
        Captures.write(folder.resolve("can"), 227, List.of(HexFormat.of().parseHex("00000123020000000102")));
        Path mixed = folder.resolve("mixed");
        Program.shell("cd " + folder + "; mergecap -a -w mixed can " + capture() + " can");
        assertSpread(mixed, 1);
        Invocation run = Invocation.of("rss_hash --json --pcap " + mixed);
        assertThat(run.json().get("passed_over").getAsInt()).isEqualTo(2);
        assertThat(run.err()).contains("2 packets of link type 227 are passed over");
    }

    private static byte[] withCheckSequence(byte[] frame) {
        CRC32 sum = new CRC32();
        sum.update(frame);
        return ByteBuffer.allocate(frame.length + 4)
                .put(frame)
                .putInt(Integer.reverseBytes((int) sum.getValue()))
                .array();
    }

    @Test
    void checkSequenceThatAPcapDeclaresIsNoPartOfAFrame() throws Exception {
        List<byte[]> frames =
                FRAMES.stream().map(RssHashTest::withCheckSequence).toList();
        assertSpread(Captures.write(folder.resolve("checked"), 0x2400_0000 | Captures.ETHERNET, frames), 1);
    }

    /** A big-endian block of pcapng. */
    private static String block(int type, String contents) {
        int length = 12 + contents.length() / 2;
        return "%08x%08x%s%08x".formatted(type, length, contents, length);
    }

    /** The last two cut the longest frame short, within its check sequence and before it. */
    @ParameterizedTest
    @CsvSource({
        "0002000365746800000d00010400000000000000, '', 100",
        "000d000120000000, 0002000400000001, 100",
        "'', 00010001780000000002000400000080, 100",
        "000d000104000000, '', 82",
        "'', 0002000400000080, 65"
    })
    void checkSequenceThatAPcapngDeclaresIsNoPartOfAFrame(String ofInterface, String ofPacket, int snap)
            throws Exception {
        StringBuilder hex = new StringBuilder(block(0x0a0d0d0a, "1a2b3c4d00010000ffffffffffffffff"))
                .append(block(1, "0001000000000000" + ofInterface));
        for (byte[] frame : FRAMES) {
            byte[] whole = withCheckSequence(frame);
            int kept = Math.min(whole.length, snap);
            String data = HexFormat.of().formatHex(whole, 0, kept) + "00".repeat(-kept & 3);
            hex.append(block(6, "%024x%08x%08x%s%s".formatted(0, kept, whole.length, data, ofPacket)));
        }
        assertSpread(Files.write(folder.resolve("checked"), HexFormat.of().parseHex(hex)), 1);
    }

    @Test
    void packetThatIsCutInItsLinksHeaderIsWarnedOf() throws Exception {
        Path cut = folder.resolve("cut");
        Program.shell("editcap -T linux-sll -s 10 " + capture() + " " + cut);
        Invocation run = Invocation.of("rss_hash --pcap " + cut);
        assertThat(run.succeed()).startsWith("packets  3,");
        assertThat(run.err()).contains("cut 3 packets short");
    }

    @Test
    void packetsThatAreCutInTheirHeadersAreWarnedOf() throws Exception {
        Path cut = folder.resolve("cut");
        Program.shell("editcap -s 50 " + capture() + " " + cut);
        Invocation run = Invocation.of("rss_hash --pcap " + cut);
        assertThat(run.succeed()).startsWith("packets  3,");
        assertThat(run.err()).contains("cut 1 packets short");
    }

    private void assertRefused(byte[] contents, String words) throws Exception {
        Invocation.of("rss_hash --pcap " + Files.write(folder.resolve("broken"), contents))
                .failWith(1, words);
    }

    @Test
    void brokenFileIsRefusedWithTheCause() throws Exception {
        byte[] good = Files.readAllBytes(capture());
        assertRefused(new byte[0], "is empty");
        assertRefused("12:00:00 IP 192.0.2.1.5000 >".getBytes("UTF-8"), "neither pcap nor pcapng");
        assertRefused(HexFormat.of().parseHex("28b52ffd00"), "zstd");
        assertRefused(Arrays.copyOf(good, good.length - 1), "cut short after 2 packets");
        assertRefused(ByteBuffer.wrap(good.clone()).putInt(20, 105).array(), "link type 105");
        assertRefused(ByteBuffer.wrap(good.clone()).putInt(32, -1).array(), "claims 4294967295 bytes");
        Invocation.of("rss_hash --pcap " + folder.resolve("none")).failWith(1, "No such file");
        Invocation.of("rss_hash --pcap " + folder).failWith(1, "Is a directory");
    }

    @Test
    void mangledPcapngGivesAResultOrOneLine() throws Exception {
        Path file = folder.resolve("mangled");
        Program.shell("editcap -F pcapng " + capture() + " " + file);
        byte[] good = Files.readAllBytes(file);
        Random random = new Random(1);
        int refused = 0;
        for (int i = 0; i < 300; i++) {
            byte[] bytes = good.clone();
            bytes[random.nextInt(bytes.length)] = (byte) random.nextInt();
            Invocation run = Invocation.of("rss_hash --pcap " + Files.write(file, bytes));
            if (run.status() != 0) {
                run.failWith(1, file.toString());
                refused++;
            }
        }
        assertThat(refused).isBetween(30, 270);
    }
}
