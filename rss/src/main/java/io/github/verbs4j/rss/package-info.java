/** One address on the wire, many queues, a core for each. Start at {@link io.github.verbs4j.rss.RssGroup}. */
@NullMarked
package io.github.verbs4j.rss;

import org.jspecify.annotations.NullMarked;
