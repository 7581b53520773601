package io.github.verbs4j.rss.internal;

import io.github.verbs4j.Flow;
import io.github.verbs4j.FlowCounters;
import io.github.verbs4j.RawPacketQueuePair;
import io.github.verbs4j.Resource;
import io.github.verbs4j.ResourceGroup;
import io.github.verbs4j.RssQueuePair;
import io.github.verbs4j.error.UnsupportedVerbException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.flow.FlowRule;
import io.github.verbs4j.flow.IpVersion;
import io.github.verbs4j.flow.MacAddress;
import io.github.verbs4j.internal.support.Errno;
import io.github.verbs4j.internal.support.Failures;
import io.github.verbs4j.internal.support.Undo;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * A group's flow rules on the device, and the counter that they share. For one thread at a time, but for reading that.
 *
 * <p>A rule cannot be changed. Two equal rules each get a copy of a frame, and with none the host gets it. So to move
 * traffic, every rule is made again at a second set of priorities, before the first set goes. New rules come in the
 * order of their priorities and old ones go in the reverse, so a frame always meets exactly one of the two sets, and
 * goes where that set means it to.
 */
final class Flows {
    // A frame goes by the lowest number that matches.
    static final int DROP = 0;
    static final int PINNED = 1;
    static final int BY_PORTS = 2;
    static final int BY_ADDRESSES = 3;
    static final int UNHASHED = 4;

    private static final int PRIORITIES = 5;
    private static final long MULTICAST_BIT = 1L << 40;
    private static final Comparator<FlowRule> BY_PRIORITY = Comparator.comparingInt(FlowRule::priority);

    private record Installed(Resource pair, Flow flow) {}

    private final GroupSettings settings;
    private final ResourceGroup resources;
    private final Map<FlowRule, Installed> inForce = new HashMap<>();
    private final @Nullable FlowCounters counters;

    /** What is added to each priority: 0 or {@link #PRIORITIES}. */
    private int base;

    /** {@code pair} is any queue pair of the group's that lasts as long as it does. */
    Flows(GroupSettings settings, ResourceGroup resources, Resource pair) {
        this.settings = settings;
        this.resources = resources;
        counters = createCounters(pair);
    }

    /** Counters can be read only while a rule has them, so they get one for good. Null if the device has none. */
    private @Nullable FlowCounters createCounters(Resource pair) {
        try (Undo undo = new Undo()) {
            FlowCounters made = resources.adopt(settings.domain().context().createFlowCounters());
            undo.add(made::close);
            create(pair, matchingNothing(), made);
            return undo.keep(made);
        } catch (VerbsException refused) {
            requireUnsupported(refused);
            return null;
        }
    }

    /** Whether the device takes rules for IPv6, which mlx4 does not. No attribute tells, so this tries one. */
    boolean takesIpv6(Resource pair) {
        try {
            create(pair, matchingNothing().withIpVersion(IpVersion.V6), null).close();
            return true;
        } catch (VerbsException refused) {
            requireUnsupported(refused);
            return false;
        }
    }

    /** No frame comes from a multicast address. A random one keeps the rule apart from another group's. */
    private static FlowRule matchingNothing() {
        MacAddress source = new MacAddress(ThreadLocalRandom.current().nextLong(1L << 48) | MULTICAST_BIT);
        return FlowRule.all().withSourceMac(source).withPriority(UNHASHED);
    }

    /** Drivers refuse a specification that they do not know as invalid. */
    private static void requireUnsupported(VerbsException refused) {
        if (!(refused instanceof UnsupportedVerbException) && refused.errno() != Errno.EINVAL.value()) {
            throw refused;
        }
    }

    OptionalLong matched() {
        return counters == null
                ? OptionalLong.empty()
                : OptionalLong.of(counters.read().packets());
    }

    /** Makes these the rules, each for its queue pair. If one cannot be made, the old ones stay. */
    void set(Map<FlowRule, Resource> rules) {
        Map<FlowRule, Resource> wanted = placed(rules, base);
        boolean moves = wanted.entrySet().stream()
                .anyMatch(rule -> Optional.ofNullable(inForce.get(rule.getKey()))
                        .filter(old -> !old.pair().equals(rule.getValue()))
                        .isPresent());
        int next = moves ? PRIORITIES - base : base;
        if (moves) {
            wanted = placed(rules, next);
        }
        try (Undo undo = new Undo()) {
            wanted.forEach((rule, pair) -> add(rule, pair, undo));
            undo.keep(wanted);
        }
        base = next;
        removeAllBut(wanted);
    }

    /** The rules as a device takes them, in the order of their priorities. */
    private static Map<FlowRule, Resource> placed(Map<FlowRule, Resource> rules, int base) {
        Map<FlowRule, Resource> placed = new LinkedHashMap<>();
        rules.entrySet().stream().sorted(Map.Entry.comparingByKey(BY_PRIORITY)).forEach(entry -> {
            FlowRule rule = entry.getKey();
            for (FlowRule part : (base == 0 ? rule : rule.withPriority(base + rule.priority())).split()) {
                placed.put(part, entry.getValue());
            }
        });
        return placed;
    }

    private void add(FlowRule rule, Resource pair, Undo undo) {
        Installed old = inForce.get(rule);
        if (old != null && old.pair().equals(pair) && old.flow().isOpen()) {
            return;
        }
        if (old != null) {
            // It is left from a change that an Error cut short.
            remove(rule);
        }
        undo.add(() -> inForce.remove(rule));
        inForce.put(rule, new Installed(pair, undo.acquire(() -> createExplained(pair, rule), Flow::close)));
    }

    private void removeAllBut(Map<FlowRule, Resource> wanted) {
        List<FlowRule> old = inForce.keySet().stream()
                .filter(rule -> !wanted.containsKey(rule))
                .sorted(BY_PRIORITY.reversed())
                .toList();
        Failures failures = new Failures();
        old.forEach(rule -> failures.run(() -> remove(rule)));
        failures.throwIfAny();
    }

    private void remove(FlowRule rule) {
        Installed old = inForce.get(rule);
        if (old != null) {
            old.flow().close();
            inForce.remove(rule);
        }
    }

    private Flow createExplained(Resource pair, FlowRule rule) {
        try {
            return create(pair, rule, rule.drops() ? null : counters);
        } catch (VerbsException refused) {
            requireUnsupported(refused);
            boolean ipv6 = rule.ipVersion().equals(Optional.of(IpVersion.V6));
            boolean range = rule.sourcePorts().isPresent() != rule.sourcePort().isPresent()
                    || rule.destinationPorts().isPresent()
                            != rule.destinationPort().isPresent();
            if (!rule.drops() && !ipv6 && !range) {
                throw refused;
            }
            throw new UnsupportedVerbException(
                    refused.verb(),
                    refused.getMessage() + " Some adapters, such as mlx4, have no rules "
                            + (rule.drops() ? "that drop." : ipv6 ? "for IPv6." : "for ranges of ports."));
        }
    }

    private Flow create(Resource pair, FlowRule rule, @Nullable FlowCounters counting) {
        if (pair instanceof RssQueuePair hashing) {
            return resources.adopt(counting == null ? hashing.createFlow(rule) : hashing.createFlow(rule, counting));
        }
        RawPacketQueuePair single = (RawPacketQueuePair) pair;
        return resources.adopt(counting == null ? single.createFlow(rule) : single.createFlow(rule, counting));
    }
}
