package io.github.verbs4j.rss;

import java.net.InetAddress;
import java.util.ArrayDeque;
import java.util.Deque;

/** An {@link RssGroup}'s being in a multicast group. Closing it leaves that. */
public final class RssMembership implements AutoCloseable {
    private final InetAddress group;
    private final Deque<Runnable> steps = new ArrayDeque<>();

    RssMembership(InetAddress group) {
        this.group = group;
    }

    synchronized void onLeaving(Runnable step) {
        steps.push(step);
    }

    /** The multicast address. */
    public InetAddress group() {
        return group;
    }

    @Override
    public synchronized void close() {
        Runnable step = steps.poll();
        if (step != null) {
            try (RssMembership _ = this) {
                step.run();
            }
        }
    }

    @Override
    public String toString() {
        return "the membership of " + group.getHostAddress();
    }
}
