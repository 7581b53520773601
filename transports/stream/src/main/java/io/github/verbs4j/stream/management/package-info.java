/** What streams show over JMX. */
@NullMarked
package io.github.verbs4j.stream.management;

import org.jspecify.annotations.NullMarked;
