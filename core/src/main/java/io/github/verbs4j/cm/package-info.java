/** Connecting by IP address and port, through librdmacm. Start at {@link io.github.verbs4j.cm.ConnectionManager}. */
@NullMarked
package io.github.verbs4j.cm;

import org.jspecify.annotations.NullMarked;
