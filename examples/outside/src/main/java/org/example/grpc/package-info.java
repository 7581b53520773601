/** A gRPC service and its client, on RDMA. */
@NullMarked
package org.example.grpc;

import org.jspecify.annotations.NullMarked;
