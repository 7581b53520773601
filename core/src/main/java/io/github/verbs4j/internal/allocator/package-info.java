/** Cutting regions into pieces of any size, under a budget. */
@NullMarked
package io.github.verbs4j.internal.allocator;

import org.jspecify.annotations.NullMarked;
