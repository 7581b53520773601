/** Which queue a flow goes to: {@code table[toeplitz(key, flow) mod size]}. None of it needs a device. */
@NullMarked
package io.github.verbs4j.rss.hash;

import org.jspecify.annotations.NullMarked;
