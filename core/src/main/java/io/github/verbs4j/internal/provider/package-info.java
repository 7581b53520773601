/** What differs between devices. Each package beneath has one {@code Provider}, and only here is a maker's id known. */
@NullMarked
package io.github.verbs4j.internal.provider;

import org.jspecify.annotations.NullMarked;
