package io.github.verbs4j.rss.internal;

import io.github.verbs4j.ResourceGroup;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.internal.support.Ranges;
import io.github.verbs4j.internal.support.Undo;
import io.github.verbs4j.rss.hash.RssTable;
import java.util.List;
import java.util.OptionalInt;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Changes a live group's filters, joins and table, one change at a time. A change that fails leaves the group as it
 * was. Its monitor comes before any ring's guard.
 */
public final class Routing {
    private final GroupSettings settings;
    private final ResourceGroup resources;
    private final Engine engine;
    private volatile Steering steering;

    public Routing(GroupSettings settings, ResourceGroup resources, Engine engine, Steering first) {
        this.settings = settings;
        this.resources = resources;
        this.engine = engine;
        steering = first;
    }

    public Steering steering() {
        return steering;
    }

    public synchronized void add(List<SteeringRule> more) {
        requireOpen();
        change(steering.with(
                Stream.concat(steering.rules.stream(), more.stream()).toList()));
    }

    /** Puts a rule in the place of the one that has the same owner. */
    public synchronized void replace(SteeringRule next) {
        requireOpen();
        if (steering.rules.stream().noneMatch(each -> each.owner.equals(next.owner))) {
            throw new ResourceClosedException(next.owner);
        }
        change(steering.with(steering.rules.stream()
                .map(each -> each.owner.equals(next.owner) ? next : each)
                .toList()));
    }

    /** The queue that gets all of a membership's packets, if one does. */
    public OptionalInt queueOf(Object owner) {
        return steering.rules.stream()
                .filter(each -> each.owner.equals(owner) && each.queue != SteeringRule.HASHED)
                .mapToInt(each -> each.queue)
                .findFirst();
    }

    public synchronized void setTable(RssTable table) {
        requireOpen();
        if (table.queueCount() != settings.queues().size()) {
            throw new IllegalArgumentException("The group has "
                    + settings.queues().size() + " queues, unlike " + table + ". A weight of 0 leaves a queue out.");
        }
        change(steering.with(table));
    }

    /** Ends a filter or a membership. */
    public void remove(Object owner) {
        removeIf(each -> each.owner.equals(owner));
    }

    public synchronized void removeIf(Predicate<SteeringRule> ended) {
        if (!resources.isOpen() || steering.rules.stream().noneMatch(ended)) {
            return;
        }
        Steering next =
                steering.with(steering.rules.stream().filter(ended.negate()).toList());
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

    /** Refuses the index of a queue that the group does not have. */
    public int checkQueue(int index) {
        return Ranges.check("The index of a queue", index, 0, settings.queues().size() - 1);
    }

    public void requireOpen() {
        if (!resources.isOpen()) {
            throw new ResourceClosedException("an RSS group on " + resources.context());
        }
    }
}
