/** Results as perftest's table, as JSON and as HTML. */
@NullMarked
package io.github.verbs4j.tool.report;

import org.jspecify.annotations.NullMarked;
