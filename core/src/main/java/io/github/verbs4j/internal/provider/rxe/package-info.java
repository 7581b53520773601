/** Soft-RoCE. */
@NullMarked
package io.github.verbs4j.internal.provider.rxe;

import org.jspecify.annotations.NullMarked;
