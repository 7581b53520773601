/**
 * What jextract cannot generate: the header's inline verbs, errno capture and library loading.
 *
 * <p>C reports failure in three ways. Here there is one: a negative result is an errno, negated. Native objects are
 * passed as raw addresses.
 */
@NullMarked
package io.github.verbs4j.bindings;

import org.jspecify.annotations.NullMarked;
