/** The agent that puts the JDK's sockets on RDMA. It has no API: start Java with {@code -javaagent}. */
@NullMarked
package io.github.verbs4j.agent;

import org.jspecify.annotations.NullMarked;
