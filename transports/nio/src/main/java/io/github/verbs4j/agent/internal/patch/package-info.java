/** Rewrites calls in the JDK's classes, and knows nothing of sockets. */
@NullMarked
package io.github.verbs4j.agent.internal.patch;

import org.jspecify.annotations.NullMarked;
