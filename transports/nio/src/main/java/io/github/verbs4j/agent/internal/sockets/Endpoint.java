package io.github.verbs4j.agent.internal.sockets;

import io.github.verbs4j.stream.internal.Wait;

/** What serves a socket in the kernel's place. Any thread may call it. */
sealed interface Endpoint permits Connecting, Connected, Listening {
    // Events, as poll and epoll number them.
    int POLLIN = 1;
    int POLLOUT = 4;

    /** A wait for one of these events, or for closing. It may end early. */
    Wait waitFor(int events);

    /** Ends every wait. It bears being repeated. */
    void close();
}
