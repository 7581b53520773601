/** The server's connections, and the registration of what it exports. */
@NullMarked
package io.github.verbs4j.blocks.internal.server;

import org.jspecify.annotations.NullMarked;
