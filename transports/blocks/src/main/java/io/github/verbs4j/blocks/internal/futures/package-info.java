/** Runs a client's engine on a thread of its own, and gives out the results as futures. */
@NullMarked
package io.github.verbs4j.blocks.internal.futures;

import org.jspecify.annotations.NullMarked;
