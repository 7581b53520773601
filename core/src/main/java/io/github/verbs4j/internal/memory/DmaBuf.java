package io.github.verbs4j.internal.memory;

import io.github.verbs4j.bindings.Ibv;
import io.github.verbs4j.internal.support.Ranges;

/** A range of a dma-buf. The kernel holds it for as long as it is registered. */
public record DmaBuf(int descriptor, long address, long size) implements Backing {
    public DmaBuf {
        if (size == 0 || Ranges.isOutside(address, size, Long.MAX_VALUE)) {
            throw new IllegalArgumentException("A dma-buf has no " + size + " bytes at offset " + address);
        }
    }

    @Override
    public String verb() {
        return "ibv_reg_dmabuf_mr";
    }

    @Override
    public long register(long domain, int access) {
        return Ibv.regDmabufMr(domain, address, size, descriptor, access);
    }
}
