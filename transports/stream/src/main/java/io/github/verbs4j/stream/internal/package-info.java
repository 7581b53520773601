/**
 * The rsockets protocol as a state machine that never blocks, for blocking sockets and for Netty to drive. Start at
 * {@link io.github.verbs4j.stream.internal.Stream}. It is no API, and may change in any release.
 */
@NullMarked
package io.github.verbs4j.stream.internal;

import org.jspecify.annotations.NullMarked;
