/** Small programs that the manual shows. The comment of each names its arguments. */
@NullMarked
package io.github.verbs4j.examples;

import org.jspecify.annotations.NullMarked;
