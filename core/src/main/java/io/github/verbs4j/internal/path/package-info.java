/**
 * The seam between the engine and a device: {@link io.github.verbs4j.internal.path.Provider}, its writers and its
 * completion sources, and the layouts that cross it.
 */
@NullMarked
package io.github.verbs4j.internal.path;

import org.jspecify.annotations.NullMarked;
