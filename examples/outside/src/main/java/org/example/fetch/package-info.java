/** Fetching a file with one-sided reads. */
@NullMarked
package org.example.fetch;

import org.jspecify.annotations.NullMarked;
