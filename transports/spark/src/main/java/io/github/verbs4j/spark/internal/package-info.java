/**
 * How a shuffle block travels. A reducer asks the executor that has it for a ticket, over Spark's own authenticated
 * transport, and then reads the map output's file by RDMA. At any obstacle it hands the block to Spark's own client.
 */
@NullMarked
package io.github.verbs4j.spark.internal;

import org.jspecify.annotations.NullMarked;
