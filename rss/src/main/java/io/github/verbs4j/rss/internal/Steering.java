package io.github.verbs4j.rss.internal;

import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.util.Objects.requireNonNull;

import io.github.verbs4j.Completion;
import io.github.verbs4j.address.Gid;
import io.github.verbs4j.address.RouteHeader;
import io.github.verbs4j.flow.Protocol;
import io.github.verbs4j.rss.frame.FrameView;
import io.github.verbs4j.rss.hash.FlowKey;
import io.github.verbs4j.rss.hash.RssTable;
import io.github.verbs4j.rss.hash.Toeplitz;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A group's table, filters and joins at one moment. It works out a packet's queue as the adapter would. Immutable. */
public final class Steering {
    private static final ValueLayout.OfInt INT = JAVA_INT_UNALIGNED.withOrder(ByteOrder.BIG_ENDIAN);
    private static final ValueLayout.OfLong LONG = JAVA_LONG_UNALIGNED.withOrder(ByteOrder.BIG_ENDIAN);
    private static final long IPV4_MAPPED = 0xffffL << Integer.SIZE;
    private static final int TCP = 6;

    public final RssTable table;

    /** Oldest first. */
    public final List<SteeringRule> rules;

    private final Toeplitz toeplitz;
    private final Set<Protocol> hashedPorts;
    private final boolean hashesTcp;
    private final boolean hashesUdp;
    private final boolean hasPins;
    private final SteeringRule[] filters;

    /** A hash table by destination, with open addressing, and at least half empty. */
    private final @Nullable SteeringRule[] joins;

    public Steering(GroupSettings settings, RssTable table) {
        this(new Toeplitz(settings.key()), settings.hashedPorts(), table, List.of());
    }

    private Steering(Toeplitz toeplitz, Set<Protocol> hashedPorts, RssTable table, List<SteeringRule> rules) {
        this.toeplitz = toeplitz;
        this.hashedPorts = hashedPorts;
        this.table = table;
        this.rules = rules;
        hashesTcp = hashedPorts.contains(Protocol.TCP);
        hashesUdp = hashedPorts.contains(Protocol.UDP);
        hasPins = rules.stream().anyMatch(each -> each.queue != SteeringRule.HASHED);
        filters = rules.stream()
                .filter(each -> !each.isJoin && !each.rule.drops())
                .toArray(SteeringRule[]::new);
        joins = new SteeringRule[Integer.highestOneBit(4 * rules.size() + 1)];
        for (SteeringRule each : rules) {
            if (each.isJoin) {
                int place = firstPlace(each.matcher.destination.low());
                while (joins[place] != null) {
                    place = nextPlace(place);
                }
                joins[place] = each;
            }
        }
    }

    Steering with(RssTable other) {
        return new Steering(toeplitz, hashedPorts, other, rules);
    }

    Steering with(List<SteeringRule> others) {
        return new Steering(toeplitz, hashedPorts, table, others);
    }

    private int firstPlace(long destination) {
        // Fibonacci hashing, since groups often differ in only one byte.
        return (int) ((destination * 0x9e3779b97f4a7c15L) >>> 40) & (joins.length - 1);
    }

    private int nextPlace(int place) {
        return (place + 1) & (joins.length - 1);
    }

    /** The oldest filter that takes a frame. */
    public @Nullable SteeringRule filterOf(FrameView frame, Buffers buffers, int buffer) {
        int vlan = buffers.vlanId(buffer, frame);
        for (SteeringRule each : filters) {
            if (each.matcher.matches(frame, vlan)) {
                return each;
            }
        }
        return null;
    }

    /** Joins never overlap, so at most one matches. */
    public @Nullable SteeringRule joinOf(FrameView frame, Buffers buffers, int buffer) {
        for (int place = firstPlace(frame.destinationLow()); joins[place] != null; place = nextPlace(place)) {
            SteeringRule join = requireNonNull(joins[place]);
            if (join.matcher.matches(frame, buffers.vlanId(buffer, frame))) {
                return join;
            }
        }
        return null;
    }

    /** For the datagram whose route header is at {@code start}. Either kind of header ends with its destination. */
    public @Nullable SteeringRule joinOf(MemorySegment memory, long start) {
        long end = start + RouteHeader.BYTES;
        boolean ipv4 = RouteHeader.isIpv4(memory, start);
        long high = ipv4 ? 0 : memory.get(LONG, end - Gid.BYTES);
        long last = memory.get(LONG, end - Long.BYTES);
        long low = ipv4 ? IPV4_MAPPED | Integer.toUnsignedLong((int) last) : last;
        for (int place = firstPlace(low); joins[place] != null; place = nextPlace(place)) {
            SteeringRule join = requireNonNull(joins[place]);
            if (join.matcher.destination.contains(high, low)) {
                return join;
            }
        }
        return null;
    }

    /** A join that takes some of the packets that another would. */
    public Optional<SteeringRule> overlappingJoin(SteeringRule wanted) {
        return rules.stream()
                .filter(other -> other.isJoin && other.matcher.overlaps(wanted.matcher))
                .findFirst();
    }

    /** With {@code hashed} false, the adapter takes this kind of flow but cannot hash it. */
    public int queueFor(FlowKey flow, boolean hashed) {
        for (SteeringRule each : rules) {
            if (each.queue != SteeringRule.HASHED && each.matcher.matches(flow)) {
                return each.queue;
            }
        }
        boolean whole = flow.protocol().map(hashedPorts::contains).orElse(true);
        return table.queueFor(hashed ? toeplitz.hash(whole ? flow : flow.addressesOnly()) : 0);
    }

    int queueFor(FrameView frame, Buffers buffers, int buffer) {
        SteeringRule join = hasPins ? joinOf(frame, buffers, buffer) : null;
        if (join != null && join.queue != SteeringRule.HASHED) {
            return join.queue;
        }
        boolean byPorts = frame.protocol() == TCP ? hashesTcp : hashesUdp;
        return table.queueFor(byPorts ? toeplitz.hash(frame) : toeplitz.hashAddresses(frame));
    }

    int queueForDatagram(MemorySegment memory, long start, Completion received) {
        if (!received.hasRouteHeader()) {
            // Within an InfiniBand subnet there is only a LID, which stands where an IPv4 source would.
            return table.queueFor(toeplitz.share(0, received.sourceLid())
                    ^ toeplitz.share(2 * Integer.BYTES, received.sourceQueuePair()));
        }
        SteeringRule join = hasPins ? joinOf(memory, start) : null;
        if (join != null && join.queue != SteeringRule.HASHED) {
            return join.queue;
        }
        int size = 2 * (RouteHeader.isIpv4(memory, start) ? Integer.BYTES : Gid.BYTES);
        long addresses = start + RouteHeader.BYTES - size;
        int hash = toeplitz.share(size, received.sourceQueuePair());
        for (int position = 0; position < size; position += Integer.BYTES) {
            hash ^= toeplitz.share(position, memory.get(INT, addresses + position));
        }
        return table.queueFor(hash);
    }
}
