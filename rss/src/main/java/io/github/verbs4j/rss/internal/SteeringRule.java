package io.github.verbs4j.rss.internal;

import io.github.verbs4j.flow.FlowRule;

/** What a filter or a multicast join takes from the wire, and which queue that goes to. Immutable. */
public final class SteeringRule {
    /** In place of a queue's index: packets go by their hash. */
    public static final int HASHED = -1;

    /** The API's object for the filter or the membership. */
    public final Object owner;

    public final boolean isJoin;

    final FlowRule rule;
    final RuleMatcher matcher;
    final int queue;

    private SteeringRule(Object owner, boolean isJoin, FlowRule rule, int queue) {
        this.owner = owner;
        this.isJoin = isJoin;
        this.rule = rule;
        this.queue = queue;
        matcher = new RuleMatcher(rule);
    }

    public static SteeringRule ofFilter(Object filter, FlowRule rule) {
        return new SteeringRule(filter, false, rule, HASHED);
    }

    public static SteeringRule ofJoin(Object membership, FlowRule rule, int queue) {
        return new SteeringRule(membership, true, rule, queue);
    }
}
