/** What verbs4j throws. All of it is unchecked, and says the likely cause and the fix. */
@NullMarked
package io.github.verbs4j.error;

import org.jspecify.annotations.NullMarked;
