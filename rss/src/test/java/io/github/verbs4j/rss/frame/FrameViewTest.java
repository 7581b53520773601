package io.github.verbs4j.rss.frame;

import static io.github.verbs4j.testing.Frames.at;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatIndexOutOfBoundsException;

import io.github.verbs4j.flow.MacAddress;
import io.github.verbs4j.flow.Protocol;
import io.github.verbs4j.rss.hash.FlowKey;
import io.github.verbs4j.rss.hash.RssKey;
import io.github.verbs4j.rss.hash.Toeplitz;
import io.github.verbs4j.testing.Captures;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Frames;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FrameViewTest {
    private static final byte[] PLAIN = Frames.udp(at("192.0.2.1", 1), at("192.0.2.2", 2));

    /** The segment is no larger than the frame, so a read outside it throws. */
    static FrameView view(byte[] frame) {
        return new FrameView().wrap(MemorySegment.ofArray(frame), 0, frame.length);
    }

    @Test
    void agreesWithTshark(@TempDir Path folder) throws Exception {
        List<byte[]> frames = Stream.generate(new RandomFrames(new Random(1))::next)
                .limit(3000)
                .toList();
        List<Map<String, String>> theirs = Captures.tshark(
                Captures.write(folder.resolve("frames.pcap"), Captures.ETHERNET, frames),
                ("eth.src eth.dst vlan.id ip.src ip.dst ipv6.src ipv6.dst ip.flags.mf ip.frag_offset ipv6.fraghdr.more "
                                + "ipv6.fraghdr.offset udp.srcport udp.dstport udp.payload tcp.srcport tcp.dstport "
                                + "tcp.payload")
                        .split(" "));
        assertThat(theirs).hasSameSizeAs(frames);
        for (int i = 0; i < frames.size(); i++) {
            assertAgrees(view(frames.get(i)), theirs.get(i));
        }
        assertThat(frames.stream().map(FrameViewTest::view))
                .anyMatch(frame -> frame.isTcp() && frame.isIpv6() && frame.hasOptions())
                .anyMatch(frame -> frame.isUdp() && frame.isIpv4() && frame.hasOptions())
                .anyMatch(frame -> frame.isFragment() && frame.innerVlanId() > 0)
                .noneMatch(frame -> frame.isMalformed() || frame.isTruncated());
    }

    private static void assertAgrees(FrameView ours, Map<String, String> theirs) {
        String source = theirs.get("ip.src") + theirs.get("ipv6.src");
        boolean fragment = Stream.of("ip.flags.mf", "ip.frag_offset", "ipv6.fraghdr.more", "ipv6.fraghdr.offset")
                .anyMatch(field -> !theirs.get(field).matches("0?|False"));
        assertThat(List.of(
                        new MacAddress(ours.sourceMac()).toString(),
                        new MacAddress(ours.destinationMac()).toString(),
                        ours.vlanId() == FrameView.ABSENT ? "" : "" + ours.vlanId(),
                        ours.isIpv4() || ours.isIpv6(),
                        ours.isFragment()))
                .as("%s", theirs)
                .isEqualTo(List.of(
                        theirs.get("eth.src"),
                        theirs.get("eth.dst"),
                        theirs.get("vlan.id"),
                        !source.isEmpty(),
                        fragment));
        if (!source.isEmpty()) {
            assertThat(ours.source().getAddress()).isEqualTo(InetAddress.ofLiteral(source));
            assertThat(ours.destination().getAddress())
                    .isEqualTo(InetAddress.ofLiteral(theirs.get("ip.dst") + theirs.get("ipv6.dst")));
        }
        for (String protocol : List.of("udp", "tcp")) {
            boolean whole = protocol.equals("udp") ? ours.isUdp() : ours.isTcp();
            assertThat(whole)
                    .as("%s", theirs)
                    .isEqualTo(!fragment && !theirs.get(protocol + ".srcport").isEmpty());
            if (whole) {
                assertThat(List.of(
                                "" + ours.sourcePort(),
                                "" + ours.destinationPort(),
                                HexFormat.of().formatHex(ours.payload().toArray(JAVA_BYTE))))
                        .isEqualTo(Stream.of(".srcport", ".dstport", ".payload")
                                .map(field -> theirs.get(protocol + field))
                                .toList());
            }
        }
    }

    @Test
    void mangledFrameIsNeverReadPastItsEnd() {
        Random random = new Random(2);
        RandomFrames frames = new RandomFrames(random);
        int flagged = 0;
        for (int i = 0; i < 100_000; i++) {
            byte[] bytes = frames.next();
            for (int flips = random.nextInt(4); flips > 0; flips--) {
                bytes[random.nextInt(bytes.length)] = (byte) random.nextInt();
            }
            FrameView frame = view(random.nextBoolean() ? bytes : Arrays.copyOf(bytes, random.nextInt(bytes.length)));
            readAll(frame);
            assertThat(frame.payload().byteSize()).isEqualTo(frame.isMalformed() ? 0 : frame.payloadLength());
            assertThat(frame.verifyChecksums() && (frame.isMalformed() || frame.isTruncated()))
                    .isFalse();
            assertThat(frame.toString()).contains(frame.length() + " bytes");
            flagged += frame.isMalformed() ? 1 : 0;
        }
        assertThat(flagged).isGreaterThan(1000);
    }

    private static long readAll(FrameView frame) {
        return frame.sourceMac()
                + frame.destinationMac()
                + frame.vlanId()
                + frame.innerVlanId()
                + frame.etherType()
                + frame.sourceHigh()
                + frame.sourceLow()
                + frame.destinationHigh()
                + frame.destinationLow()
                + frame.sourcePort()
                + frame.destinationPort();
    }

    @Test
    void everyCutWithinAPacketIsFlagged() {
        RandomFrames frames = new RandomFrames(new Random(3));
        for (int i = 0; i < 500; i++) {
            byte[] bytes = frames.next();
            FrameView whole = view(bytes);
            long end = whole.protocol() == FrameView.ABSENT ? 14 : whole.payloadOffset() + whole.payloadLength();
            for (int length = 0; length < end; length++) {
                FrameView cut = view(Arrays.copyOf(bytes, length));
                assertThat(cut.isTruncated() && !cut.isMalformed() && !cut.isUdp() && !cut.isTcp())
                        .as("frame %d at %d bytes", i, length)
                        .isTrue();
            }
        }
    }

    /** The frame has an IP length of 46, at 16, and a UDP length of 26, at 38. */
    @ParameterizedTest
    @CsvSource({
        "16, 47, truncated, 18",
        "16, 45, malformed, 0",
        "16, 0, malformed, 0",
        "38, 27, malformed, 0",
        "38, 7, malformed, 0",
        "38, 20, whole, 12",
        "14, 0x4400, malformed, 0",
        "14, 0x6500, malformed, 0"
    })
    void lengthsThatLieAreFlagged(int position, int value, String verdict, int payload) {
        FrameView frame = view(
                ByteBuffer.wrap(PLAIN.clone()).putChar(position, (char) value).array());
        assertThat(List.of(frame.isUdp(), frame.isTruncated(), frame.isMalformed(), frame.payloadLength()))
                .containsExactly(
                        verdict.equals("whole"), verdict.equals("truncated"), verdict.equals("malformed"), payload);
    }

    @Test
    void hashOfAFrameIsThatOfItsFlow() {
        Toeplitz toeplitz = new Toeplitz(RssKey.standard());
        RandomFrames frames = new RandomFrames(new Random(4));
        for (int i = 0; i < 2000; i++) {
            FrameView frame = view(frames.next());
            if (frame.protocol() == FrameView.ABSENT) {
                assertThat(toeplitz.hash(frame)).isZero();
            } else {
                FlowKey flow = FlowKey.of(Protocol.UDP, frame.source(), frame.destination());
                boolean ports = (frame.isUdp() || frame.isTcp()) && (frame.isIpv4() || !frame.hasOptions());
                assertThat(toeplitz.hash(frame)).isEqualTo(toeplitz.hash(ports ? flow : flow.addressesOnly()));
            }
        }
    }

    @Test
    void readingAllocatesNothing() {
        MemorySegment[] frames = Stream.generate(new RandomFrames(new Random(5))::next)
                .limit(1000)
                .map(MemorySegment::ofArray)
                .toArray(MemorySegment[]::new);
        FrameView frame = new FrameView();
        Runnable pass = () -> {
            for (MemorySegment bytes : frames) {
                readAll(frame.wrap(bytes, 0, (int) bytes.byteSize()));
            }
        };
        for (int warmUp = 0; warmUp < 20; warmUp++) {
            DeviceFixture.allocatedBy(pass);
        }
        assertThat(DeviceFixture.allocatedBy(pass))
                .as("less than a byte a frame")
                .isLessThan(frames.length);
    }

    @Test
    void misuseIsNamed() {
        assertThatIndexOutOfBoundsException()
                .isThrownBy(() -> new FrameView().wrap(MemorySegment.ofArray(PLAIN), 1, PLAIN.length))
                .withMessageContaining("outside 60 bytes");
        assertThatIllegalStateException().isThrownBy(new FrameView()::source).withMessageContaining("no IP header");
    }
}
