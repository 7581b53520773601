package io.github.verbs4j.address;

import static java.util.Objects.requireNonNull;

import io.github.verbs4j.internal.WireForm;
import io.github.verbs4j.internal.support.Ranges;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a peer needs to connect or send to a queue pair. Immutable.
 *
 * <p>The wire form, version 1, is {@code 'Q'}, the version, then number (4 bytes), first packet sequence number (4),
 * LID (2), GID (16), MTU in bytes (2), read depth (1), Q_Key (4) and transport (1: 0 unknown, 1 InfiniBand, 2 RoCE v1,
 * 3 RoCE v2, 4 iWARP, 5 usNIC, 6 InfiniBand with a global route required, 7 EFA), big-endian. A reader takes a
 * transport that it does not know as 0.
 */
public final class QueuePairAddress {
    /** The size of {@link #toBytes}, in this release and every later one. */
    public static final int BYTES = 36;

    /**
     * The Q_Key everywhere unless another is given. It is the one that the connection manager uses,
     * {@code RDMA_UDP_QKEY}. perftest and rdma-core's examples use 0x11111111.
     */
    public static final int DEFAULT_QUEUE_KEY = 0x01234567;

    private static final WireForm FORM = new WireForm("queue pair address", 'Q', 1, BYTES);
    private static final List<Transport> TRANSPORTS = List.of(
            Transport.UNKNOWN,
            Transport.INFINIBAND,
            Transport.ROCE_V1,
            Transport.ROCE_V2,
            Transport.IWARP,
            Transport.USNIC,
            Transport.INFINIBAND,
            Transport.EFA);

    private static final int INFINIBAND_WITH_GLOBAL_ROUTE = 6;

    private final int number;
    private final int sequenceNumber;
    private final int lid;
    private final Gid gid;
    private final Mtu mtu;
    private final int readDepth;
    private final int queueKey;
    private final Transport transport;
    private final boolean requiresGlobalRoute;

    private QueuePairAddress(Builder builder) {
        number = builder.number;
        sequenceNumber = builder.sequenceNumber;
        lid = builder.lid;
        gid = builder.gid;
        mtu = builder.mtu;
        readDepth = builder.readDepth;
        queueKey = builder.queueKey;
        transport = builder.transport;
        requiresGlobalRoute = builder.requiresGlobalRoute;
    }

    /** Starts the address of a peer that has its own way of telling it, such as a C program. */
    public static Builder builder(int number) {
        return new Builder(number);
    }

    /**
     * Reads the wire form.
     *
     * @throws IllegalArgumentException if the bytes are anything else
     */
    public static QueuePairAddress fromBytes(byte[] bytes) {
        ByteBuffer fields = FORM.open(bytes);
        Builder builder = builder(fields.getInt())
                .sequenceNumber(fields.getInt())
                .lid(fields.getChar())
                .gid(new Gid(fields.getLong(), fields.getLong()))
                .mtu(Mtu.ofBytes(fields.getChar()))
                .readDepth(Byte.toUnsignedInt(fields.get()))
                .queueKey(fields.getInt());
        int transport = Byte.toUnsignedInt(fields.get());
        if (transport == INFINIBAND_WITH_GLOBAL_ROUTE) {
            return builder.requireGlobalRoute().build();
        }
        return builder.transport(TRANSPORTS.get(transport < TRANSPORTS.size() ? transport : 0))
                .build();
    }

    /**
     * Reads the wire form out of a longer message, such as padded private data, and moves the buffer's position past
     * it.
     *
     * @throws IllegalArgumentException if something else is there
     */
    public static QueuePairAddress readFrom(ByteBuffer source) {
        return FORM.read(source, QueuePairAddress::fromBytes);
    }

    /** The wire form. */
    public byte[] toBytes() {
        return FORM.begin()
                .putInt(number)
                .putInt(sequenceNumber)
                .putChar((char) lid)
                .put(gid.toBytes())
                .putChar((char) mtu.bytes())
                .put((byte) readDepth)
                .putInt(queueKey)
                .put((byte) (requiresGlobalRoute ? INFINIBAND_WITH_GLOBAL_ROUTE : TRANSPORTS.indexOf(transport)))
                .array();
    }

    /** The queue pair number. */
    public int number() {
        return number;
    }

    /** The sequence number of the first packet that it will send. */
    public int sequenceNumber() {
        return sequenceNumber;
    }

    /** The port's LID; 0 except on InfiniBand. */
    public int lid() {
        return lid;
    }

    /** The port's GID. */
    public Gid gid() {
        return gid;
    }

    /** The largest MTU that it accepts. */
    public Mtu mtu() {
        return mtu;
    }

    /** How many reads and atomics it serves at a time. */
    public int readDepth() {
        return readDepth;
    }

    /** The Q_Key that datagrams to it must carry. */
    public int queueKey() {
        return queueKey;
    }

    /** What it speaks. */
    public Transport transport() {
        return transport;
    }

    /** Whether it is on an InfiniBand port that takes only packets with a global route header, as virtual ones may. */
    public boolean requiresGlobalRoute() {
        return requiresGlobalRoute;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof QueuePairAddress address && Arrays.equals(toBytes(), address.toBytes());
    }

    @Override
    public int hashCode() {
        return Arrays.hashCode(toBytes());
    }

    @Override
    public String toString() {
        return "queue pair " + number + " at " + (lid != 0 ? "LID " + lid : "GID " + gid);
    }

    /** Collects the parts of an address. It needs a LID or a GID. */
    public static final class Builder {
        private final int number;
        private int sequenceNumber;
        private int lid;
        private Gid gid = Gid.ZERO;
        private Mtu mtu = Mtu.MTU_1024;
        private int readDepth = 1;
        private int queueKey = DEFAULT_QUEUE_KEY;
        private Transport transport = Transport.UNKNOWN;
        private boolean requiresGlobalRoute;

        private Builder(int number) {
            this.number = Ranges.check("A queue pair number", number, 0, Ranges.MAX_24_BITS);
        }

        /** The sequence number of the peer's first packet; 0 by default. */
        public Builder sequenceNumber(int first) {
            sequenceNumber = Ranges.check("A packet sequence number", first, 0, Ranges.MAX_24_BITS);
            return this;
        }

        /** The peer's LID. */
        public Builder lid(int value) {
            lid = Ranges.check("A LID", value, 0, 0xffff);
            return this;
        }

        /** The peer's GID. */
        public Builder gid(Gid value) {
            gid = requireNonNull(value, "gid");
            return this;
        }

        /** The peer's MTU; 1024 by default. */
        public Builder mtu(Mtu value) {
            mtu = requireNonNull(value, "mtu");
            return this;
        }

        /** The peer's {@code max_dest_rd_atomic}; 1 by default. */
        public Builder readDepth(int depth) {
            readDepth = Ranges.check("A read depth", depth, 0, 255);
            return this;
        }

        /** The peer's Q_Key, for UD and SRD; {@link #DEFAULT_QUEUE_KEY} by default. */
        public Builder queueKey(int key) {
            queueKey = key;
            return this;
        }

        /** The peer's transport. If it is given, a mismatch is refused when connecting instead of timing out later. */
        public Builder transport(Transport value) {
            transport = requireNonNull(value, "transport");
            requiresGlobalRoute &= value == Transport.INFINIBAND;
            return this;
        }

        /** Says that the peer speaks InfiniBand, and is reached only by its GID as well as its LID. */
        public Builder requireGlobalRoute() {
            transport = Transport.INFINIBAND;
            requiresGlobalRoute = true;
            return this;
        }

        /** The address. */
        public QueuePairAddress build() {
            return new QueuePairAddress(this);
        }
    }
}
