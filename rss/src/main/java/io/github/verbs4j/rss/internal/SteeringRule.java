package io.github.verbs4j.rss;

import io.github.verbs4j.flow.FlowRule;
import java.util.Optional;

/** What a filter or a membership takes from the wire, and where that goes. Immutable. */
final class Selection {
    /** In place of a queue's index: packets go by their hash. */
    static final int HASHED = -1;

    final FlowRule rule;
    final RuleMatcher matcher;
    final int queue;

    // One is present. They are kept as Packet returns them, so that it allocates nothing.
    final Optional<RssFilter> filter;
    final Optional<RssMembership> membership;

    private Selection(FlowRule rule, int queue, Optional<RssFilter> filter, Optional<RssMembership> membership) {
        this.rule = rule;
        this.queue = queue;
        this.filter = filter;
        this.membership = membership;
        matcher = new RuleMatcher(rule);
    }

    static Selection of(RssFilter filter) {
        return new Selection(filter.rule(), HASHED, Optional.of(filter), Optional.empty());
    }

    static Selection of(RssMembership membership, int queue) {
        return new Selection(membership.join.rule, queue, Optional.empty(), Optional.of(membership));
    }

    /** Its filter or its membership. */
    AutoCloseable owner() {
        return filter.isPresent() ? filter.get() : membership.orElseThrow();
    }
}
