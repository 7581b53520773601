/** Amazon's Elastic Fabric Adapter, through libefa. */
@NullMarked
package io.github.verbs4j.internal.provider.efa;

import org.jspecify.annotations.NullMarked;
