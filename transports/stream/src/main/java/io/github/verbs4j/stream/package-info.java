/**
 * Reliable byte streams over RoCE and iWARP, as channels and as sockets.
 *
 * <pre>{@code
 * try (RdmaChannel channel = RdmaChannel.connect(address)) {
 *     channel.outputStream().write(request);
 *     channel.shutdownOutput();
 *     byte[] answer = channel.inputStream().readAllBytes();
 * }
 * }</pre>
 *
 * <p>They speak rdma-core's rsockets protocol, so the peer may also be a C program on librdmacm, or any program under
 * {@code librspreload.so}. A TCP socket cannot connect.
 */
@NullMarked
package io.github.verbs4j.stream;

import org.jspecify.annotations.NullMarked;
