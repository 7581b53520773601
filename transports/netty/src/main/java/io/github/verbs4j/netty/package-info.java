/**
 * A transport for Netty 4.2 whose connections are RDMA streams. Three names change in a bootstrap:
 *
 * <pre>{@code
 * EventLoopGroup loops = new MultiThreadIoEventLoopGroup(RdmaIoHandler.newFactory());
 * new ServerBootstrap().group(loops).channel(RdmaServerSocketChannel.class);
 * new Bootstrap().group(loops).channel(RdmaSocketChannel.class);
 * }</pre>
 *
 * <p>The peer must speak rsockets: this transport, {@code verbs4j-stream}, or a C program on librdmacm. A TCP socket
 * cannot connect.
 */
@NullMarked
package io.github.verbs4j.netty;

import org.jspecify.annotations.NullMarked;
