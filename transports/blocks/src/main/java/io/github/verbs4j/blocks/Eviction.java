package io.github.verbs4j.blocks;

/** Keeps some clients out of a {@link BlockServer}, until it is lifted. Any thread may use it. */
public final class Eviction {
    private final int connections;
    private final Runnable lift;

    Eviction(int connections, Runnable lift) {
        this.connections = connections;
        this.lift = lift;
    }

    /** How many connections it ended. */
    public int connections() {
        return connections;
    }

    /** Lets those clients connect again, if the server admits them. Lifting again does nothing. */
    public void lift() {
        lift.run();
    }
}
