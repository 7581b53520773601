/** Creates an {@code ibv_qp}, and takes it from state to state. Not exported. */
@NullMarked
package io.github.verbs4j.internal.queuepair;

import org.jspecify.annotations.NullMarked;
