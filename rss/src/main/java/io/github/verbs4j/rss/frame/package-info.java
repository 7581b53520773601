/** Reads and writes the headers of Ethernet frames in place. None of it needs a device. */
@NullMarked
package io.github.verbs4j.rss.frame;

import org.jspecify.annotations.NullMarked;
