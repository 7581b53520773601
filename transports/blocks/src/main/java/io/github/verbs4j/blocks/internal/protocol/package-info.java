/** What the two ends agree on: tickets, the handshake, and the server's memory that clients use. */
@NullMarked
package io.github.verbs4j.blocks.internal.protocol;

import org.jspecify.annotations.NullMarked;
