package io.github.verbs4j.spark.internal;

import io.github.verbs4j.blocks.Ticket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * The answer to a request for tickets. Both ends run the application's one copy of this jar, so the wire forms have no
 * version.
 *
 * @param server where the tickets are good
 * @param lease what the reducer sends back when it has read the blocks, or {@link #NO_LEASE} if it need not
 * @param tickets one for each block that was asked for, or none if that must go Spark's way
 */
record Grant(InetSocketAddress server, long lease, List<Optional<Ticket>> tickets) {
    static final long NO_LEASE = 0;

    /** A request is the blocks' names, with a space between. */
    static ByteBuffer request(List<String> blocks) {
        return StandardCharsets.UTF_8.encode(String.join(" ", blocks));
    }

    static List<String> blocksOf(ByteBuffer request) {
        return List.of(StandardCharsets.UTF_8.decode(request).toString().split(" ", -1));
    }

    /** The lease, the port, the address after its length, and for each block a byte that says if a ticket follows. */
    ByteBuffer toBytes() {
        byte[] address = server.getAddress().getAddress();
        int header = Long.BYTES + Character.BYTES + 1 + address.length;
        ByteBuffer wire = ByteBuffer.allocate(header + tickets.size() * (1 + Ticket.BYTES))
                .putLong(lease)
                .putChar((char) server.getPort())
                .put((byte) address.length)
                .put(address);
        for (Optional<Ticket> ticket : tickets) {
            wire.put((byte) (ticket.isPresent() ? 1 : 0));
            ticket.ifPresent(present -> wire.put(present.toBytes()));
        }
        return wire.flip();
    }

    static Grant read(ByteBuffer wire, int blocks) throws UnknownHostException {
        long lease = wire.getLong();
        int port = wire.getChar();
        byte[] address = new byte[Byte.toUnsignedInt(wire.get())];
        wire.get(address);
        List<Optional<Ticket>> tickets = new ArrayList<>(blocks);
        while (tickets.size() < blocks) {
            tickets.add(wire.get() == 0 ? Optional.empty() : Optional.of(Ticket.readFrom(wire)));
        }
        return new Grant(new InetSocketAddress(InetAddress.getByAddress(address), port), lease, tickets);
    }
}
