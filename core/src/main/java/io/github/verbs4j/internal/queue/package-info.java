/** Accounting for requests, from staging and posting them to retiring their completions. */
@NullMarked
package io.github.verbs4j.internal.queue;

import org.jspecify.annotations.NullMarked;
