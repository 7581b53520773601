/** The eight tests as subcommands: their flags, and the order of their steps. */
@NullMarked
package io.github.verbs4j.tool.perftest;

import org.jspecify.annotations.NullMarked;
