package io.github.verbs4j.rss;

import static java.util.Objects.requireNonNull;

import io.github.verbs4j.Flow;
import io.github.verbs4j.ResourceGroup;
import io.github.verbs4j.flow.FlowRule;
import io.github.verbs4j.flow.Subnet;
import java.net.InetAddress;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/**
 * A group's flow rules. Two filters may come to the same rule, which a device would refuse or deliver twice, so each is
 * counted.
 */
final class Flows {
    private static final class Use {
        final Flow flow;
        int count;

        Use(Flow flow) {
            this.flow = flow;
        }
    }

    // A frame goes by the lowest number that matches.
    static final int DROP = 0;
    static final int PINNED = 1;
    static final int BY_PORTS = 2;
    static final int BY_ADDRESSES = 3;
    static final int UNHASHED = 4;

    private final Plan plan;
    private final ResourceGroup resources;
    private final Map<FlowRule, Use> inForce = new HashMap<>();

    Flows(Plan plan, ResourceGroup resources) {
        this.plan = plan;
        this.resources = resources;
    }

    /** Tells the switch of a multicast group, and returns the filter for its packets. */
    FlowRule announce(InetAddress group, RssMembership membership) {
        membership.onLeaving(resources.adopt(plan.domain().announceMulticast(plan.port(), group))::close);
        return FlowRule.all().withDestination(Subnet.of(group));
    }

    /** Puts a rule in force, and returns how to take it back. */
    synchronized Runnable add(FlowRule rule, Function<FlowRule, Flow> create) {
        inForce.computeIfAbsent(rule, _ -> new Use(resources.adopt(create.apply(rule)))).count++;
        return () -> remove(rule);
    }

    private synchronized void remove(FlowRule rule) {
        Use use = requireNonNull(inForce.get(rule));
        if (--use.count == 0) {
            inForce.remove(rule);
            use.flow.close();
        }
    }

    /** The filters with those that drop first, so that what they match never gets in. */
    List<FlowRule> filters() {
        return plan.filters().stream()
                .sorted(Comparator.comparing(rule -> !rule.drops()))
                .toList();
    }
}
