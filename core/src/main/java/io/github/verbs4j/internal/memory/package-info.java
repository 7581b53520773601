/** Memory under a region, and how it is kept from being freed while a request names it. */
@NullMarked
package io.github.verbs4j.internal.memory;

import org.jspecify.annotations.NullMarked;
