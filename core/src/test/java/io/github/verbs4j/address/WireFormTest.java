package io.github.verbs4j.address;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;

class WireFormTest {
    /** As version 1 was first written. Every later release must read these. */
    private static final byte[] ADDRESS_V1 =
            HexFormat.of().parseHex("510100abcdef00123456fedc00000000000000000000ffffc000020108001011223344" + "03");

    private static final byte[] BUFFER_V1 = HexFormat.of().parseHex("4201ffff7f0000001000000000010000000089abcdef");

    @Test
    void addressOfVersionOneReadsWhole() {
        QueuePairAddress address = QueuePairAddress.fromBytes(ADDRESS_V1);
        assertThat(address)
                .isEqualTo(QueuePairAddress.builder(0xabcdef)
                        .sequenceNumber(0x123456)
                        .lid(0xfedc)
                        .gid(Gid.of(InetAddress.ofLiteral("192.0.2.1")))
                        .mtu(Mtu.MTU_2048)
                        .readDepth(16)
                        .queueKey(0x11223344)
                        .transport(Transport.ROCE_V2)
                        .build());
        assertThat(address.toBytes()).isEqualTo(ADDRESS_V1).hasSize(QueuePairAddress.BYTES);
    }

    @Test
    void bufferOfVersionOneReadsWhole() {
        RemoteBuffer buffer = RemoteBuffer.fromBytes(BUFFER_V1);
        assertThat(buffer).isEqualTo(new RemoteBuffer(0xffff7f0000001000L, 1L << 32, 0x89abcdef));
        assertThat(buffer.toBytes()).isEqualTo(BUFFER_V1).hasSize(RemoteBuffer.BYTES);
    }

    @Test
    void wrongBytesAreNamed() {
        byte[] newer = ADDRESS_V1.clone();
        newer[1] = 2;
        assertThatIllegalArgumentException()
                .isThrownBy(() -> QueuePairAddress.fromBytes(newer))
                .withMessageContaining("version 2");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> QueuePairAddress.fromBytes(BUFFER_V1))
                .withMessageContaining("not a serialised queue pair address");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> RemoteBuffer.fromBytes(Arrays.copyOf(BUFFER_V1, 21)))
                .withMessageContaining("22 bytes, not 21");
        assertThatIllegalArgumentException().isThrownBy(() -> new RemoteBuffer(-8, 16, 0));
    }

    @Test
    void mangledBytesAreRefusedOrReadAsTheyAre() {
        Random random = new Random(1);
        int accepted = 0;
        for (int round = 0; round < 50_000; round++) {
            boolean address = random.nextBoolean();
            byte[] original = address ? ADDRESS_V1 : BUFFER_V1;
            byte[] bytes = Arrays.copyOf(original, random.nextInt(8) == 0 ? random.nextInt(50) : original.length);
            for (int flips = random.nextInt(4); flips > 0 && bytes.length > 0; flips--) {
                bytes[random.nextInt(bytes.length)] = (byte) random.nextInt();
            }
            byte[] again;
            try {
                again = address
                        ? QueuePairAddress.fromBytes(bytes).toBytes()
                        : RemoteBuffer.fromBytes(bytes).toBytes();
            } catch (IllegalArgumentException refused) {
                continue;
            }
            // An address ends with its transport, and one that is not known is read as UNKNOWN.
            assertThat(again).hasSameSizeAs(bytes).startsWith(Arrays.copyOf(bytes, bytes.length - (address ? 1 : 0)));
            accepted++;
        }
        assertThat(accepted).isBetween(10_000, 45_000);
    }

    @Test
    void gidsKnowTheirKind() {
        assertThat(gid("fe80::1"))
                .matches(Gid::isLinkLocal)
                .doesNotMatch(Gid::isIpv4)
                .hasToString("fe80:0000:0000:0000:0000:0000:0000:0001");
        assertThat(gid("169.254.1.1")).matches(Gid::isLinkLocal).matches(Gid::isIpv4);
        assertThat(gid("239.1.2.3")).matches(Gid::isMulticast).doesNotMatch(Gid::isLinkLocal);
        assertThat(gid("ff0e::1")).matches(Gid::isMulticast);
        assertThat(gid("192.0.2.1").toInetAddress()).isEqualTo(InetAddress.ofLiteral("192.0.2.1"));
    }

    @Test
    void routeHeaderIsIpv4EvenOverTheRemainsOfAnIpv6One() {
        String ipv4 = "450000730000400040" + "11b861c0a80001c0a800c7";
        MemorySegment stale = MemorySegment.ofArray(HexFormat.of().parseHex("60" + "00".repeat(19) + ipv4));
        assertThat(RouteHeader.source(stale, 0)).isEqualTo(gid("192.168.0.1"));
        assertThat(RouteHeader.destination(stale, 0)).isEqualTo(gid("192.168.0.199"));
        stale.set(JAVA_BYTE, 39, (byte) 0);
        assertThat(RouteHeader.isIpv4(stale, 0)).isFalse();
    }

    @Test
    void anyRouteHeaderIsReadWithinItsFortyBytes() {
        Random random = new Random(2);
        byte[] bytes = new byte[RouteHeader.BYTES];
        MemorySegment header = MemorySegment.ofArray(bytes);
        for (int round = 0; round < 20_000; round++) {
            random.nextBytes(bytes);
            bytes[20] = random.nextBoolean() ? 0x45 : bytes[20];
            int size = RouteHeader.isIpv4(header, 0) ? 4 : 16;
            assertThat(RouteHeader.source(header, 0).toBytes())
                    .endsWith(Arrays.copyOfRange(bytes, 40 - 2 * size, 40 - size));
            assertThat(RouteHeader.destination(header, 0).toBytes()).endsWith(Arrays.copyOfRange(bytes, 40 - size, 40));
        }
    }

    private static Gid gid(String address) {
        return Gid.of(InetAddress.ofLiteral(address));
    }

    @Test
    void valuesAreReadInTurnOutOfALongerMessage() {
        RemoteBuffer buffer = new RemoteBuffer(1, 2, 3);
        QueuePairAddress address = QueuePairAddress.builder(4).lid(5).build();
        ByteBuffer message = ByteBuffer.allocate(70)
                .order(ByteOrder.LITTLE_ENDIAN)
                .put(buffer.toBytes())
                .put(address.toBytes())
                .put((byte) 'B')
                .put((byte) 1)
                .clear();
        assertThat(RemoteBuffer.readFrom(message)).isEqualTo(buffer);
        assertThat(QueuePairAddress.readFrom(message)).isEqualTo(address);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> RemoteBuffer.readFrom(message))
                .withMessageContaining("22 bytes, not 12");
        assertThat(message.remaining()).isEqualTo(12);
    }

    @Test
    void equalPathsCanKeyACache() {
        AddressVector path = AddressVector.local(1, 7).withServiceLevel(3);
        assertThat(Set.of(path, path.withFlowLabel(1), path.withLid(8)))
                .contains(AddressVector.local(1, 7).withServiceLevel(3));
        assertThat(path).hasSameHashCodeAs(path.withLid(7));
    }
}
