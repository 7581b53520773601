/**
 * The client's engine, which has no thread of its own. Start at
 * {@link io.github.verbs4j.blocks.internal.client.ClientEngine}.
 */
@NullMarked
package io.github.verbs4j.blocks.internal.client;

import org.jspecify.annotations.NullMarked;
