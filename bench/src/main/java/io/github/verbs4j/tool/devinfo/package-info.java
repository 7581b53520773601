/** The subcommand that describes devices. */
@NullMarked
package io.github.verbs4j.tool.devinfo;

import org.jspecify.annotations.NullMarked;
