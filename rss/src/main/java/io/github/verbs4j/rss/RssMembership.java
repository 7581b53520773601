package io.github.verbs4j.rss;

import io.github.verbs4j.MulticastMembership;
import io.github.verbs4j.internal.support.Undo;
import io.github.verbs4j.rss.internal.Routing;
import io.github.verbs4j.rss.internal.SteeringRule;
import java.net.InetAddress;
import java.util.Optional;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** An {@link RssGroup}'s being in a multicast group. Closing it leaves that. */
public final class RssMembership implements AutoCloseable {
    final MulticastJoin join;

    /** As {@link Packet#membership} returns it, which must allocate nothing. */
    final Optional<RssMembership> found = Optional.of(this);

    /** The host's own membership, which is what the switch hears of. */
    volatile @Nullable MulticastMembership announcement;

    private final Routing routing;

    RssMembership(Routing routing, MulticastJoin join) {
        this.routing = routing;
        this.join = join;
    }

    /** The multicast address. */
    public InetAddress group() {
        return join.group;
    }

    /** The index of the queue that gets all its packets, if one does. */
    public OptionalInt queue() {
        return routing.queueOf(this);
    }

    /** Gives all its packets to one queue from now on. See {@link RssGroup#setTable} for what happens meanwhile. */
    public void pin(int queue) {
        routing.replace(SteeringRule.ofJoin(this, join.rule, routing.checkQueue(queue)));
    }

    /** Spreads its packets as any others are, from now on. */
    public void unpin() {
        routing.replace(SteeringRule.ofJoin(this, join.rule, SteeringRule.HASHED));
    }

    /** Packets that have arrived can still be polled. Closing again does nothing, or finishes a close that failed. */
    @Override
    public void close() {
        try (Undo undo = new Undo()) {
            undo.add(() -> routing.remove(this));
            MulticastMembership announced = announcement;
            if (announced != null) {
                announced.close();
            }
        }
    }

    @Override
    public String toString() {
        return "the membership of " + join;
    }
}
