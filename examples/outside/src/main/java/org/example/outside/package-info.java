/** The smallest code that has an RDMA transfer to test. */
@NullMarked
package org.example.outside;

import org.jspecify.annotations.NullMarked;
