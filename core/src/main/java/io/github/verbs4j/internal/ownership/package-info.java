/** What closes in which order, and what keeps a queue to one thread at a time. */
@NullMarked
package io.github.verbs4j.internal.ownership;

import org.jspecify.annotations.NullMarked;
