/** Small programs that the manual shows. Each takes a device's name or an address, and plays both ends. */
@NullMarked
package io.github.verbs4j.examples;

import org.jspecify.annotations.NullMarked;
