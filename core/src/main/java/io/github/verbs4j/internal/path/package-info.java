/**
 * The seam between the engine and a provider: {@link io.github.verbs4j.internal.path.RequestWriter} and
 * {@link io.github.verbs4j.internal.path.CompletionSource}, with the layouts that cross it.
 */
@NullMarked
package io.github.verbs4j.internal.path;

import org.jspecify.annotations.NullMarked;
