/** Mechanisms that every resource shares: ownership, guards, errors and waiting. Not exported. */
@NullMarked
package io.github.verbs4j.internal;

import org.jspecify.annotations.NullMarked;
