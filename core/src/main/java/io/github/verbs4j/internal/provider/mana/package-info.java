/** Microsoft's Azure Network Adapter. */
@NullMarked
package io.github.verbs4j.internal.provider.mana;

import org.jspecify.annotations.NullMarked;
