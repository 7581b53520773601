/** What the server and the client share, to run callers' code. Nothing here or below is API. */
@NullMarked
package io.github.verbs4j.blocks.internal;

import org.jspecify.annotations.NullMarked;
