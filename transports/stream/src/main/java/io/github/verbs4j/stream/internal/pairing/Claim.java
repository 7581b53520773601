package io.github.verbs4j.stream.internal.pairing;

import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.nio.ByteBuffer;

/**
 * A client's word that its TCP connection will ask for RDMA, or the listener's answer, which repeats it. It travels as
 * a UDP datagram, or as the private data of an RDMA request that the listener rejects.
 *
 * <p>Version 1 has 25 bytes, big-endian: "VJC" and 1, the verdict's number, the client's address (16) and port (2), and
 * the server's port (2).
 *
 * @param client where the TCP connection will come from
 */
record Claim(Verdict verdict, InetSocketAddress client, int serverPort) {
    /** Their order is part of the format. */
    enum Verdict {
        ASKED,
        YES,
        /** Its port is down, or its memory is spent. */
        NOT_NOW,
        NO
    }

    static final int BYTES = 25;

    private static final int HEADER = 'V' << 24 | 'J' << 16 | 'C' << 8 | 1;

    /** The first port above those that Linux hands out by itself. */
    private static final int FIRST_SIDE_PORT = 61_000;

    /** Where the listener on a TCP port takes claims. The same number might be the application's own, for UDP. */
    static int sidePort(int tcpPort) {
        return FIRST_SIDE_PORT + tcpPort % (0x1_0000 - FIRST_SIDE_PORT);
    }

    Claim with(Verdict answer) {
        return new Claim(answer, client, serverPort);
    }

    @SuppressWarnings("EnumOrdinal")
    byte[] toBytes() {
        ByteBuffer fields = ByteBuffer.allocate(BYTES).putInt(HEADER).put((byte) verdict.ordinal());
        WireAddresses.put(fields, client.getAddress());
        return fields.putChar((char) client.getPort())
                .putChar((char) serverPort)
                .array();
    }

    static Claim parse(ByteBuffer fields) throws ProtocolException {
        int verdict = fields.remaining() >= BYTES && fields.getInt() == HEADER ? fields.get() : -1;
        if (verdict < 0 || verdict >= Verdict.values().length) {
            throw new ProtocolException("the peer sent no claim");
        }
        return new Claim(
                Verdict.values()[verdict],
                new InetSocketAddress(WireAddresses.get(fields), fields.getChar()),
                fields.getChar());
    }
}
