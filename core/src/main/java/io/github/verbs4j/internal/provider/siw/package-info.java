/** Soft-iWARP. */
@NullMarked
package io.github.verbs4j.internal.provider.siw;

import org.jspecify.annotations.NullMarked;
