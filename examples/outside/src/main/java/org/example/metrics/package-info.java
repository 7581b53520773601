/** A context's snapshot as Micrometer gauges. */
@NullMarked
package org.example.metrics;

import org.jspecify.annotations.NullMarked;
