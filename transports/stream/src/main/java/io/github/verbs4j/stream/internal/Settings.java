package io.github.verbs4j.stream.internal;

import static java.util.Objects.requireNonNull;

import io.github.verbs4j.cm.CmOptions;
import io.github.verbs4j.internal.support.Ranges;
import java.time.Duration;

/**
 * What a stream is made with.
 *
 * @param keepAlive how often to probe the peer; zero for never
 * @param backlog how many connections a listener makes ahead of being asked for one
 */
public record Settings(int receiveBuffer, int sendBuffer, Duration keepAlive, int backlog, CmOptions connection) {
    public static final int MIN_BUFFER = 4 << 10;
    public static final int MAX_BUFFER = 64 << 20;

    public static final Settings DEFAULTS =
            new Settings(128 << 10, 128 << 10, Duration.ofSeconds(30), 128, CmOptions.defaults());

    /** Stands for no limit on connecting. The kernel gives up on a peer long before. */
    private static final Duration LONGEST_CONNECT = Duration.ofDays(1);

    public Settings {
        // The ring is offered to the peer in halves.
        receiveBuffer = Ranges.check("The size of a receive buffer", receiveBuffer, MIN_BUFFER, MAX_BUFFER) & ~1;
        Ranges.check("The size of a send buffer", sendBuffer, MIN_BUFFER, MAX_BUFFER);
        Ranges.check("A backlog", backlog, 1, 1 << 20);
        requireNonNull(connection, "connection");
        if (keepAlive.isNegative()) {
            throw new IllegalArgumentException("A keep-alive period cannot be negative, as " + keepAlive + " is");
        }
    }

    public Settings withBuffers(int receiveBytes, int sendBytes) {
        return new Settings(receiveBytes, sendBytes, keepAlive, backlog, connection);
    }

    public Settings withKeepAlive(Duration period) {
        return new Settings(receiveBuffer, sendBuffer, period, backlog, connection);
    }

    public Settings withBacklog(int connections) {
        return new Settings(receiveBuffer, sendBuffer, keepAlive, connections, connection);
    }

    public Settings withConnection(CmOptions options) {
        return new Settings(receiveBuffer, sendBuffer, keepAlive, backlog, options);
    }

    /** To a socket, the size of a buffer is a hint. */
    public static int nearestBuffer(int wanted) {
        return Math.clamp(wanted, MIN_BUFFER, MAX_BUFFER) & ~1;
    }

    /** To a socket, a backlog below 1 means the default. */
    public static int nearestBacklog(int wanted) {
        return wanted < 1 ? DEFAULTS.backlog : Math.min(wanted, 1 << 20);
    }

    /** To a socket, a timeout of 0 means none. */
    public static Duration connectTimeout(int millis) {
        return millis == 0 ? LONGEST_CONNECT : Duration.ofMillis(millis);
    }
}
