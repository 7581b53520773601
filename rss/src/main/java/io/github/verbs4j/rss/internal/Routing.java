package io.github.verbs4j.rss;

import io.github.verbs4j.ResourceGroup;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.flow.FlowRule;
import io.github.verbs4j.internal.support.Ranges;
import io.github.verbs4j.internal.support.Undo;
import io.github.verbs4j.rss.hash.RssTable;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Changes a live group's filters, joins and table, one change at a time. A change that fails leaves the group as it
 * was. Its monitor comes before any ring's guard.
 */
final class Routing {
    private final GroupSettings settings;
    private final ResourceGroup resources;
    private final Engine engine;
    private volatile Steering steering;

    Routing(GroupSettings settings, ResourceGroup resources, Engine engine, Steering first) {
        this.settings = settings;
        this.resources = resources;
        this.engine = engine;
        steering = first;
    }

    Steering steering() {
        return steering;
    }

    synchronized List<RssFilter> add(List<FlowRule> rules) {
        requireOpen();
        List<RssFilter> filters =
                rules.stream().map(rule -> new RssFilter(this, rule)).toList();
        change(adding(filters.stream().map(Selection::of)));
        return filters;
    }

    synchronized RssMembership join(MulticastJoin given) {
        requireOpen();
        // If the host missed the queries that are sent to the group, the switch would stop forwarding it.
        MulticastJoin join = settings.traffic() == RssTraffic.ETHERNET ? given.udpOnly() : given;
        if (join.queue != Selection.HASHED) {
            checkQueue(join.queue);
        }
        if (settings.traffic() == RssTraffic.DATAGRAMS && join.isNarrowed()) {
            throw new IllegalArgumentException(
                    "A UD queue pair joins a whole group, with no source, port, VLAN or interface, unlike " + join);
        }
        RuleMatcher wanted = new RuleMatcher(join.rule);
        for (Selection other : steering.selections) {
            if (other.membership.isPresent() && other.matcher.overlaps(wanted)) {
                throw new IllegalStateException("The group is in " + other.membership.get().join + " already");
            }
        }
        try (Undo undo = new Undo()) {
            RssMembership membership = new RssMembership(this, join);
            undo.add(membership::close);
            change(adding(Stream.of(Selection.of(membership, join.queue))));
            // Packets may come as soon as the switch hears of it, so that is last.
            membership.announcement = resources.adopt(engine.announce(join));
            return undo.keep(membership);
        }
    }

    synchronized void pin(RssMembership membership, OptionalInt queue) {
        requireOpen();
        queue.ifPresent(this::checkQueue);
        if (find(membership).isEmpty()) {
            throw new ResourceClosedException(membership);
        }
        Selection moved = Selection.of(membership, queue.orElse(Selection.HASHED));
        change(steering.with(steering.selections.stream()
                .map(selection -> selection.owner().equals(membership) ? moved : selection)
                .toList()));
    }

    OptionalInt queueOf(RssMembership membership) {
        return find(membership).stream()
                .mapToInt(selection -> selection.queue)
                .filter(queue -> queue != Selection.HASHED)
                .findFirst();
    }

    synchronized void setTable(RssTable table) {
        requireOpen();
        if (table.queueCount() != settings.queues().size()) {
            throw new IllegalArgumentException("The group has "
                    + settings.queues().size() + " queues, unlike " + table + ". A weight of 0 leaves a queue out.");
        }
        change(steering.with(table));
    }

    /** Ends a filter or a membership. */
    void remove(AutoCloseable owner) {
        removeIf(selection -> selection.owner().equals(owner));
    }

    synchronized void removeIf(Predicate<Selection> ended) {
        if (!resources.isOpen() || steering.selections.stream().noneMatch(ended)) {
            return;
        }
        Steering next = steering.with(
                steering.selections.stream().filter(ended.negate()).toList());
        try {
            // The rules go first, so that the last packets are steered as those before them were.
            engine.setRules(next);
            adopt(next);
        } catch (ResourceClosedException closing) {
            // The group has taken everything with it.
        }
    }

    private void change(Steering next) {
        Steering before = steering;
        try (Undo undo = new Undo()) {
            undo.add(() -> adopt(before));
            adopt(next);
            // The old rules are still there, unless it was in removing them that the change failed.
            undo.add(() -> engine.setRules(before));
            engine.setRules(next);
            undo.keep(next);
        }
    }

    private void adopt(Steering next) {
        engine.steerBy(next);
        steering = next;
    }

    private Steering adding(Stream<Selection> more) {
        return steering.with(Stream.concat(steering.selections.stream(), more).toList());
    }

    private Optional<Selection> find(AutoCloseable owner) {
        return steering.selections.stream()
                .filter(selection -> selection.owner().equals(owner))
                .findFirst();
    }

    private void checkQueue(int index) {
        Ranges.check("The index of a queue", index, 0, settings.queues().size() - 1);
    }

    private void requireOpen() {
        if (!resources.isOpen()) {
            throw new ResourceClosedException("an RSS group on " + resources.context());
        }
    }
}
