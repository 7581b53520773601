/**
 * The direct data path: writes and reads the rings of an mlx5 adapter, as libmlx5 would. The formats are those of
 * {@code infiniband/mlx5dv.h}, in which every number is big-endian. A reference such as {@code qp.c:767} is to
 * {@code providers/mlx5} of rdma-core 44.
 */
@NullMarked
package io.github.verbs4j.internal.provider.mlx5;

import org.jspecify.annotations.NullMarked;
