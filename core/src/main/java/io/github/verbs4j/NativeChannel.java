package io.github.verbs4j;

import io.github.verbs4j.bindings.Ibv;
import io.github.verbs4j.bindings.Libc;
import io.github.verbs4j.bindings.Memory;
import io.github.verbs4j.bindings.generated.ibv_comp_channel;
import io.github.verbs4j.internal.Errors;
import java.util.function.Consumer;

/** An {@code ibv_comp_channel} that never blocks. */
final class NativeChannel {
    final long handle;
    private final Context context;

    NativeChannel(Context context) {
        this.context = context;
        handle = Errors.check(Ibv.createCompChannel(context.handle), "ibv_create_comp_channel", context);
        Libc.setNonBlocking(descriptor());
    }

    int descriptor() {
        return Memory.getInt(handle + ibv_comp_channel.fd$offset());
    }

    /** Takes and acknowledges every event, and tells which queue each was for. */
    void readEvents(Consumer<CompletionQueue> notified) {
        for (long cq = Ibv.getCqEvent(handle); cq > 0; cq = Ibv.getCqEvent(handle)) {
            CompletionQueue queue = context.events.completionQueue(cq);
            Ibv.ackCqEvent(cq);
            if (queue != null) {
                notified.accept(queue);
            }
        }
    }

    /** Its queues have all been closed. */
    void close() {
        // libibverbs goes on counting a queue whose removed device refused to destroy it, and would then keep the
        // descriptor.
        Memory.putInt(handle + ibv_comp_channel.refcnt$offset(), 0);
        Errors.checkDestroyed(Ibv.destroyCompChannel(handle), "ibv_destroy_comp_channel", context);
    }
}
