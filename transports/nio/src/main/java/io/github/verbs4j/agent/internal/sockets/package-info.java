/**
 * Stands in for the kernel beneath the JDK's sockets, channels and selectors.
 *
 * <p>The JDK's classes stay in charge of state, locks, options, interrupts and exceptions. Only their calls on a
 * descriptor are redirected, to the classes here whose names end in {@code Calls}. Those pass a call on unchanged
 * unless the descriptor has an {@code Endpoint}. The user's socket then only holds the address and the options, and the
 * endpoint behaves as a non-blocking descriptor would.
 */
@NullMarked
package io.github.verbs4j.agent.internal.sockets;

import org.jspecify.annotations.NullMarked;
