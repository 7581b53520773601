/** The data path that works on every device: the provider's own functions for posting and polling. */
@NullMarked
package io.github.verbs4j.internal.provider.verbs;

import org.jspecify.annotations.NullMarked;
