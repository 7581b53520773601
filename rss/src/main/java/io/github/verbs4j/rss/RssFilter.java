package io.github.verbs4j.rss;

import io.github.verbs4j.flow.FlowRule;
import io.github.verbs4j.rss.internal.Routing;
import java.util.Optional;

/** A filter in force on an {@link RssGroup}. Closing it gives the frames that nothing else matches back to the host. */
public final class RssFilter implements AutoCloseable {
    /** As {@link Packet#filter} returns it, which must allocate nothing. */
    final Optional<RssFilter> found = Optional.of(this);

    private final Routing routing;
    private final FlowRule rule;

    RssFilter(Routing routing, FlowRule rule) {
        this.routing = routing;
        this.rule = rule;
    }

    static FlowRule check(FlowRule rule, RssTraffic traffic) {
        if (traffic != RssTraffic.ETHERNET || rule.priority() != 0 || rule.tag().isPresent()) {
            throw new IllegalArgumentException(
                    "A filter is for Ethernet frames, and has no priority or tag, which the group sets itself: "
                            + rule);
        }
        return rule;
    }

    /** What it matches. */
    public FlowRule rule() {
        return rule;
    }

    /** Packets that have arrived can still be polled. Closing again does nothing, or finishes a close that failed. */
    @Override
    public void close() {
        routing.remove(this);
    }

    @Override
    public String toString() {
        return "the filter " + rule;
    }
}
