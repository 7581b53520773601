/** Checks of the project as a whole. */
@NullMarked
package io.github.verbs4j.checks;

import org.jspecify.annotations.NullMarked;
