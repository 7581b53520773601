/** What every subcommand shares: options, failures and JSON documents. */
@NullMarked
package io.github.verbs4j.tool.cli;

import org.jspecify.annotations.NullMarked;
