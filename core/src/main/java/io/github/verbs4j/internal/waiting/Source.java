package io.github.verbs4j.internal.waiting;

/** A descriptor that a {@link ChannelSet} sleeps on. */
interface Source {
    int descriptor();

    /** A number above 0 that no other source ever has. */
    long token();

    /** The descriptor is readable: passes that on to whoever waits for it. */
    void deliver();

    /** From now on the {@link Watcher} passes each event on as it comes. */
    void leaveToWatcher();
}
