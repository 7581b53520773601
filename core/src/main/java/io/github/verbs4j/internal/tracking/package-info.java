/** Tells {@code verbs4j-junit} what a test opens. It is exported to that module alone. */
@NullMarked
package io.github.verbs4j.internal.tracking;

import org.jspecify.annotations.NullMarked;
