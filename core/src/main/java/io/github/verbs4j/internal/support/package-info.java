/**
 * Plumbing that {@code core} shares with the project's other modules. It is exported to them alone, and is no API: it
 * may change in any release.
 */
@NullMarked
package io.github.verbs4j.internal.support;

import org.jspecify.annotations.NullMarked;
