/** One-sided transfer: a server exports files and memory, and clients read and write them without its CPU. */
@NullMarked
package io.github.verbs4j.blocks;

import org.jspecify.annotations.NullMarked;
