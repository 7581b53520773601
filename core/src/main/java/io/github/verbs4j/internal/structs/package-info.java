/** Writes values as C's structs and enums, and reads them back. Not exported. */
@NullMarked
package io.github.verbs4j.internal.structs;

import org.jspecify.annotations.NullMarked;
