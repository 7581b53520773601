/** A JUnit Jupiter extension that lends tests an RDMA device. */
@NullMarked
package io.github.verbs4j.junit;

import org.jspecify.annotations.NullMarked;
