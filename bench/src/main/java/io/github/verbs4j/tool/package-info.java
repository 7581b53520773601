/** The {@code verbs4j} command. */
@NullMarked
package io.github.verbs4j.tool;

import org.jspecify.annotations.NullMarked;
