/** What blocks show over JMX. */
@NullMarked
package io.github.verbs4j.blocks.management;

import org.jspecify.annotations.NullMarked;
