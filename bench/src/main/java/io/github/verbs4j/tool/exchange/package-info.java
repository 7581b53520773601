/** What the two ends of a test tell each other, in perftest's wire format. */
@NullMarked
package io.github.verbs4j.tool.exchange;

import org.jspecify.annotations.NullMarked;
