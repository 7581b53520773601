/** The commands for receive-side scaling. */
@NullMarked
package io.github.verbs4j.tool.rss;

import org.jspecify.annotations.NullMarked;
