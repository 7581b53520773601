/** A shuffle for Apache Spark. Its whole API is the name of {@link io.github.verbs4j.spark.RdmaShuffleManager}. */
@NullMarked
package io.github.verbs4j.spark;

import org.jspecify.annotations.NullMarked;
