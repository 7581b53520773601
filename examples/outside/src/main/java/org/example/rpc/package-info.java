/** An RPC server on virtual threads, and its client. */
@NullMarked
package org.example.rpc;

import org.jspecify.annotations.NullMarked;
