/**
 * The engines behind a group. An {@link io.github.verbs4j.rss.internal.Engine} steers packets to the device's receive
 * queues, a {@link io.github.verbs4j.rss.internal.ReceiveRing} polls each of those through a worker, and a
 * {@link io.github.verbs4j.rss.internal.QueuePoller} gives one RSS queue's packets to its handler.
 */
@NullMarked
package io.github.verbs4j.rss.internal;

import org.jspecify.annotations.NullMarked;
