package io.github.verbs4j.blocks;

import io.github.verbs4j.MemoryRegion;

/**
 * The region whose key an export's tickets carry. It has exactly the export's range and rights.
 *
 * @param release gives it up. It bears being repeated.
 */
record Registration(MemoryRegion region, Runnable release) {}
