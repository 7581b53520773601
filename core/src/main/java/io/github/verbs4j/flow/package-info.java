/** Plain values that say which Ethernet frames a queue pair gets, and how they are hashed. None needs a device. */
@NullMarked
package io.github.verbs4j.flow;

import org.jspecify.annotations.NullMarked;
