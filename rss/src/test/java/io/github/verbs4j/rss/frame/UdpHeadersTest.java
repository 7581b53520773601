package io.github.verbs4j.rss.frame;

import static io.github.verbs4j.rss.frame.FrameViewTest.view;
import static io.github.verbs4j.testing.Frames.DESTINATION;
import static io.github.verbs4j.testing.Frames.SOURCE;
import static io.github.verbs4j.testing.Frames.at;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIndexOutOfBoundsException;

import io.github.verbs4j.flow.MacAddress;
import io.github.verbs4j.testing.Captures;
import io.github.verbs4j.testing.DeviceFixture;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class UdpHeadersTest {
    private static final UdpHeaders IPV4 =
            UdpHeaders.unicast(SOURCE, at("192.0.2.1", 61_000), DESTINATION, at("198.51.100.2", 61_001));
    private static final UdpHeaders IPV6 =
            UdpHeaders.unicast(SOURCE, at("2001:db8::1", 61_000), DESTINATION, at("2001:db8::2", 61_001));

    private static byte[] frame(UdpHeaders headers, byte[] payload) {
        byte[] frame = new byte[headers.length() + payload.length];
        System.arraycopy(payload, 0, frame, headers.length(), payload.length);
        assertThat(headers.write(MemorySegment.ofArray(frame), 0, payload.length))
                .isEqualTo(frame.length);
        return frame;
    }

    @Test
    void tsharkFindsThePayloadAndRightChecksums(@TempDir Path folder) throws Exception {
        List<UdpHeaders> kinds = List.of(IPV4, IPV6, IPV4.withVlan(7).withHopLimit(3), IPV6.withVlan(4095));
        List<byte[]> frames = new ArrayList<>();
        for (int i = 0; i < 400; i++) {
            frames.add(frame(kinds.get(i % 4), DeviceFixture.random(i / 4, i)));
        }
        List<Map<String, String>> read = Captures.tshark(
                Captures.write(folder.resolve("sent.pcap"), Captures.ETHERNET, frames),
                "vlan.id ip.ttl ip.checksum.status udp.checksum.status udp.dstport udp.payload".split(" "));
        for (int i = 0; i < frames.size(); i++) {
            assertThat(read.get(i))
                    .isEqualTo(Map.of(
                            "vlan.id",
                            List.of("", "", "7", "4095").get(i % 4),
                            "ip.ttl",
                            List.of("64", "", "3", "").get(i % 4),
                            "ip.checksum.status",
                            i % 2 == 0 ? "1" : "",
                            "udp.checksum.status",
                            "1",
                            "udp.dstport",
                            "61001",
                            "udp.payload",
                            HexFormat.of().formatHex(DeviceFixture.random(i / 4, i))));
            assertThat(view(frames.get(i)).verifyChecksums()).isTrue();
            frames.get(i)[frames.get(i).length - 1] ^= 0x10;
            assertThat(view(frames.get(i)).verifyChecksums()).isFalse();
        }
    }

    @Test
    void checksumThatComesToZeroIsWrittenAsOnes() {
        byte[] first = frame(IPV6, new byte[2]);
        byte[] frame = frame(IPV6, new byte[] {first[60], first[61]});
        assertThat(new byte[] {frame[60], frame[61]}).containsExactly(-1, -1);
        assertThat(view(frame).verifyChecksums()).isTrue();
    }

    @ParameterizedTest
    @CsvSource({"192.0.2.1, 239.129.2.3, 01:00:5e:01:02:03", "2001:db8::1, ff05::aa01:203, 33:33:aa:01:02:03"})
    void multicastGoesToItsGroupsMacAddress(String source, String group, String mac) {
        FrameView frame = view(frame(UdpHeaders.multicast(SOURCE, at(source, 1), at(group, 2)), new byte[0]));
        assertThat(frame.destinationMac()).isEqualTo(MacAddress.parse(mac).bits());
        assertThatIllegalArgumentException().isThrownBy(() -> UdpHeaders.replyTo(frame));
    }

    @Test
    void replyGoesBackTheWayThatItsRequestCame() {
        FrameView request = view(frame(IPV4.withVlan(9), new byte[4]));
        FrameView reply = view(frame(UdpHeaders.replyTo(request), new byte[4]));
        assertThat(List.of(reply.source(), reply.destination(), reply.destinationMac(), reply.vlanId()))
                .containsExactly(request.destination(), request.source(), SOURCE.bits(), 9);
    }

    @Test
    void whatCannotBeAFrameIsRefused() {
        MemorySegment memory = MemorySegment.ofArray(new byte[50]);
        assertThatIndexOutOfBoundsException().isThrownBy(() -> IPV4.write(memory, 0, 9));
        assertThat(memory.mismatch(MemorySegment.ofArray(new byte[50]))).isEqualTo(-1);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> IPV4.write(memory, 0, 65_508))
                .withMessageContaining("to 65507");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> UdpHeaders.unicast(SOURCE, at("::1", 1), DESTINATION, at("192.0.2.1", 1)))
                .withMessageContaining("different IP versions");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> UdpHeaders.multicast(SOURCE, at("192.0.2.1", 1), at("192.0.2.2", 1)))
                .withMessageContaining("not a multicast address");
    }
}
