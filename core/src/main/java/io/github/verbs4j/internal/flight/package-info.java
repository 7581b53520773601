/** The library's events for JDK Flight Recorder. Their names and fields are in docs/operating.md, and are API. */
@NullMarked
package io.github.verbs4j.internal.flight;

import org.jspecify.annotations.NullMarked;
