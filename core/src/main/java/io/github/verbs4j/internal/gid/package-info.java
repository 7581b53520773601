/** Chooses the GID that packets come from, and builds the path from it to a peer. Not exported. */
@NullMarked
package io.github.verbs4j.internal.gid;

import org.jspecify.annotations.NullMarked;
