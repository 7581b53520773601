/** Intel's adapters. */
@NullMarked
package io.github.verbs4j.internal.provider.irdma;

import org.jspecify.annotations.NullMarked;
