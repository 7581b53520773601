/** The subcommand that finds out why RDMA does not work. */
@NullMarked
package io.github.verbs4j.tool.doctor;

import org.jspecify.annotations.NullMarked;
