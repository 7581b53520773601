/**
 * Connects by RDMA where both ends can, and by TCP otherwise, for the agent and for Netty. It is no API.
 *
 * <p>RDMA passes a firewall by, and any local user can listen on any RDMA port. So an RDMA connection is made only by
 * invitation, and the invitation travels over TCP:
 *
 * <ol>
 *   <li>The client sends a {@link io.github.verbs4j.stream.internal.pairing.Claim} to the listener's side port: "my TCP
 *       connection from this address will ask for RDMA". Unless the answer is yes, it connects by plain TCP.
 *   <li>It makes that connection, and shuts its output down without writing a byte.
 *   <li>On a connection that was claimed and has ended so, the server writes an
 *       {@link io.github.verbs4j.stream.internal.pairing.Invitation}: its RDMA addresses, and two passwords.
 *   <li>The client connects by RDMA with one password, and the server answers with the other. The client then resets
 *       the TCP connection, and both ends go on reporting its addresses.
 * </ol>
 *
 * <p>A claim and its answer are not trusted. A false claim brings no byte to a client that writes or waits, and a false
 * answer brings a server only an empty connection.
 */
@NullMarked
package io.github.verbs4j.stream.internal.pairing;

import org.jspecify.annotations.NullMarked;
