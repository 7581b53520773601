/** The subcommand that tries everything that a device claims, with checked data, on this host alone. */
@NullMarked
package io.github.verbs4j.tool.selftest;

import org.jspecify.annotations.NullMarked;
