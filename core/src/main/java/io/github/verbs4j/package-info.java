/**
 * The verbs, made safe. Start at {@link io.github.verbs4j.Verbs}.
 *
 * <p>No sequence of calls, from any threads, crashes the JVM, hangs a {@code close} or lets a device touch freed
 * memory. The exceptions are methods with {@code Unchecked} in their name, native pointers, and truncating a mapped
 * file.
 *
 * <p>A later release may add constants to any enum, so give each {@code switch} a default.
 */
@NullMarked
package io.github.verbs4j;

import org.jspecify.annotations.NullMarked;
