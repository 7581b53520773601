/** The agent proper, which runs in a class loader and a module of its own. */
@NullMarked
package io.github.verbs4j.agent.internal;

import org.jspecify.annotations.NullMarked;
