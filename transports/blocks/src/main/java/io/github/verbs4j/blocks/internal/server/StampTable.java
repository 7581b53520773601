package io.github.verbs4j.blocks.internal.server;

import io.github.verbs4j.Access;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.ResourceGroup;
import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.blocks.internal.protocol.SessionPage;
import io.github.verbs4j.blocks.internal.protocol.Stamp;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.security.SecureRandom;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.SplittableRandom;

/** The server's memory in which clients read the {@link Stamp}s of the open exports. It grows by doubling. */
public final class StampTable {
    /** One place in the table. */
    public record Slot(MemorySegment page, long offset, RemoteBuffer place) {}

    private static final long FIRST_PAGE_BYTES = 4096;
    private static final long VACANT = 0;

    private final ResourceGroup owner;
    private final Deque<Slot> vacated = new ArrayDeque<>();

    /**
     * It repeats no value within 2^64. Unlike serial numbers, its values share no bytes but by chance, so a read that
     * meets a change half done does not see an older stamp.
     */
    private final SplittableRandom values = new SplittableRandom(new SecureRandom().nextLong());

    private MemoryRegion page;
    private long used;

    public StampTable(ResourceGroup owner) {
        this.owner = owner;
        page = newPage(FIRST_PAGE_BYTES);
    }

    /** Pages stay until the server closes, so that the place of any stamp it ever gave can still be read. */
    private MemoryRegion newPage(long size) {
        return owner.adopt(owner.domain().allocate(size, Access.REMOTE_READ));
    }

    public synchronized Slot takeSlot() {
        Slot slot = vacated.poll();
        if (slot == null) {
            if (used == page.size()) {
                page = newPage(2 * used);
                used = 0;
            }
            slot = new Slot(page.segment(), used, page.remoteBuffer().slice(used, Long.BYTES));
            used += Long.BYTES;
        }
        return slot;
    }

    public synchronized Stamp stamp(Slot slot) {
        long value = values.nextLong();
        while (value == VACANT) {
            value = values.nextLong();
        }
        slot.page().set(SessionPage.WORD, slot.offset(), value);
        return new Stamp(value, slot.place());
    }

    /** Takes the stamp away, unless that has been done. When it returns, no read by the device can find it. */
    public synchronized void erase(Slot slot, Stamp stamp) {
        if (slot.page().get(SessionPage.WORD, slot.offset()) == stamp.value()) {
            slot.page().set(SessionPage.WORD, slot.offset(), VACANT);
            vacated.push(slot);
        }
        VarHandle.fullFence();
    }
}
