/** Waiting for descriptors and events: the watcher thread, signals and mailboxes. */
@NullMarked
package io.github.verbs4j.internal.waiting;

import org.jspecify.annotations.NullMarked;
