package io.github.verbs4j.stream.internal.pairing;

import io.github.verbs4j.stream.internal.Passwords;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/**
 * What the owner of a TCP port tells a client over TCP: where and how to connect by RDMA.
 *
 * <p>Version 1 has 279 bytes, big-endian: "VJI" and 1, the two passwords (8 each), the port (2), how many addresses
 * there are (1), and room for 16 of them.
 */
record Invitation(Passwords passwords, int port, List<InetAddress> addresses) {
    static final int MOST_ADDRESSES = 16;
    static final int BYTES = 23 + MOST_ADDRESSES * WireAddresses.BYTES;

    private static final byte[] HEADER = {'V', 'J', 'I', 1};

    ByteBuffer toBuffer() {
        ByteBuffer fields = ByteBuffer.allocate(BYTES)
                .put(HEADER)
                .putLong(passwords.request())
                .putLong(passwords.reply())
                .putChar((char) port)
                .put((byte) addresses.size());
        addresses.forEach(address -> WireAddresses.put(fields, address));
        return fields.clear();
    }

    /** Fails as soon as the bytes that have come so far cannot start one. */
    static void checkStart(ByteBuffer partial) throws ProtocolException {
        int count = Math.min(partial.position(), HEADER.length);
        if (!partial.slice(0, count).equals(ByteBuffer.wrap(HEADER, 0, count))) {
            throw new ProtocolException("the peer sent no invitation");
        }
    }

    /** Takes a full buffer, whose start has been checked. */
    static Invitation parse(ByteBuffer fields) throws ProtocolException {
        fields.position(HEADER.length);
        Passwords passwords = new Passwords(fields.getLong(), fields.getLong());
        int port = fields.getChar();
        int count = fields.get();
        if (passwords.reply() == 0 || port == 0 || count < 1 || count > MOST_ADDRESSES) {
            throw new ProtocolException("the peer sent a malformed invitation");
        }
        List<InetAddress> addresses = new ArrayList<>();
        while (addresses.size() < count) {
            addresses.add(WireAddresses.get(fields));
        }
        return new Invitation(passwords, port, addresses);
    }

    /** The address that TCP has reached, if RDMA is there too, or else the nearest to one of this host's. */
    InetSocketAddress choose(InetAddress tcpPeer, List<InetAddress> own) {
        Comparator<InetAddress> byNearness = Comparator.comparingDouble(offered -> own.stream()
                .mapToDouble(address -> Subnet.commonBits(address, offered) / (double) offered.getAddress().length)
                .max()
                .orElse(0));
        InetAddress best = addresses.contains(tcpPeer)
                ? tcpPeer
                : addresses.stream().max(byNearness).orElseThrow();
        return new InetSocketAddress(best, port);
    }
}
