/** Plain values that say where things are on a fabric, and their wire forms. None needs a device. */
@NullMarked
package io.github.verbs4j.address;

import org.jspecify.annotations.NullMarked;
