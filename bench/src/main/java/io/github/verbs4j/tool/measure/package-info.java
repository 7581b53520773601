/** The queues, buffers and loops that move and time messages. */
@NullMarked
package io.github.verbs4j.tool.measure;

import org.jspecify.annotations.NullMarked;
