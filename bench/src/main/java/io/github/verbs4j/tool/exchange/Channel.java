package io.github.verbs4j.tool.exchange;

import io.github.verbs4j.tool.cli.Failure;
import java.time.Duration;

/** Carries the records of an {@link Exchange}. Every method fails with a {@link Failure} that names the cause. */
public interface Channel extends AutoCloseable {
    /** Sends a record in one piece, since perftest reads it with one call. */
    void write(byte[] record);

    /** Waits for a record of exactly this length. */
    byte[] read(int length, Duration patience);

    void writeKeys(Keys keys);

    Keys readKeys(Duration patience);

    /** Whether the peer is known to have gone. It takes no record. */
    boolean hasEnded();

    /** Does what perftest does after its last record. A peer that has gone by then is no failure. */
    void signOff(Duration patience);

    @Override
    void close();
}
