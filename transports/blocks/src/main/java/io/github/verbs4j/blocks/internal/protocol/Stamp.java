package io.github.verbs4j.blocks.internal.protocol;

import io.github.verbs4j.address.RemoteBuffer;

/**
 * The proof that an export is open: a number that no other export of its server ever has, which stays at a place in the
 * server's memory until the export closes. Devices reuse keys and kernels reuse addresses, so neither can be that
 * proof.
 */
public record Stamp(long value, RemoteBuffer place) {}
