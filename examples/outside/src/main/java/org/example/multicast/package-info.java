/** A multicast receiver on an RSS group, and a sender to feed it. */
@NullMarked
package org.example.multicast;

import org.jspecify.annotations.NullMarked;
