package io.github.verbs4j.blocks.internal.server;

import io.github.verbs4j.MemoryRegion;

/**
 * The region whose key an export's tickets carry. It has exactly the export's range and rights.
 *
 * @param release gives up this export's use of the region. It can be run again.
 */
public record ExportedRegion(MemoryRegion region, Runnable release) {}
