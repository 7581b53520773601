/** What the engine's parts have in common: errors, and what the host tells of its devices. Not exported. */
@NullMarked
package io.github.verbs4j.internal;

import org.jspecify.annotations.NullMarked;
