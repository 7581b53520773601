/** What verbs4j costs beside C, on the mlx5 model. {@code scripts/bench} runs it. */
@NullMarked
package io.github.verbs4j.overhead;

import org.jspecify.annotations.NullMarked;
