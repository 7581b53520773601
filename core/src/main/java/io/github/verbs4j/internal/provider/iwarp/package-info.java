/** Adapters that speak iWARP. */
@NullMarked
package io.github.verbs4j.internal.provider.iwarp;

import org.jspecify.annotations.NullMarked;
