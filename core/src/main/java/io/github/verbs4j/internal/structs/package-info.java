/** Writes addresses and flow rules as C structs, and reads them back. Not exported. */
@NullMarked
package io.github.verbs4j.internal.structs;

import org.jspecify.annotations.NullMarked;
