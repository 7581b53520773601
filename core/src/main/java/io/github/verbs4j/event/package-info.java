/** The three ways of waiting for an event, and callbacks. */
@NullMarked
package io.github.verbs4j.event;

import org.jspecify.annotations.NullMarked;
