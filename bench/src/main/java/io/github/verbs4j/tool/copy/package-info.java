/** The commands that move users' own data: {@code cat}, {@code serve} and {@code fetch}. */
@NullMarked
package io.github.verbs4j.tool.copy;

import org.jspecify.annotations.NullMarked;
