package io.github.verbs4j.internal.path;

import static io.github.verbs4j.bindings.generated.Constants.IBV_WC_IP_CSUM_OK;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WC_WITH_INV;

import io.github.verbs4j.address.Transport;
import io.github.verbs4j.internal.ownership.Lifetime;
import java.lang.foreign.MemorySegment;
import java.util.Optional;

/**
 * What the engine asks of an open device: to make its queues, and to tell what it can do and where its driver departs
 * from verbs. Each answer here is the one that verbs promises, so a provider overrides only what is its own.
 */
public abstract class Provider {
    /**
     * How a new completion queue is to be polled.
     *
     * @param handle the {@code ibv_cq}
     * @param direct whether it is on the direct path, which the provider has said that it has
     * @param optionalWords the places in {@link Completions} of its optional fields
     * @param realTime whether the device stamps its completions with seconds and nanoseconds, and not with its cycles
     * @param most the most completions that a poll asks for
     */
    @SuppressWarnings("ArrayRecordComponent")
    public record Polling(long handle, boolean direct, int[] optionalWords, boolean realTime, int most) {}

    /** The {@code ibv_context}. */
    protected final long context;

    /** What errors name. */
    protected final Object device;

    protected Provider(long context, Object device) {
        this.context = context;
        this.device = device;
    }

    // Making queues.

    /** Makes an {@code ibv_qp} from an {@code ibv_qp_init_attr_ex}. Returns it, or a negated errno. */
    public abstract long createQueuePair(MemorySegment attributes);

    /** {@code lifetime} is that of the completion queue, which is being created. */
    public abstract CompletionSource completionSource(Lifetime lifetime, Polling polling);

    // What it can do.

    /** What its ports speak, given what the kernel says of one. */
    public Transport transport(Transport reported) {
        return reported;
    }

    public Optional<String> whyNoDirectPath() {
        return Optional.of("The direct path needs an mlx5 adapter, which " + device + " is not.");
    }

    public SrdAbilities srd() {
        return SrdAbilities.none(device + " has no SRD queue pairs. They need Amazon's EFA.");
    }

    /** Whether it can stamp completions with the time of day itself. */
    public boolean hasRealTimeClock() {
        return false;
    }

    /** Whether the adapter is known to hold a fenced read back by itself, at no cost to the CPU. */
    public boolean fencesReadsItself() {
        return false;
    }

    /** Whether it may refuse a completion queue that has a channel. Its source then stands in for the events. */
    public boolean mayLackCompletionEvents() {
        return false;
    }

    /** The inline limit that holds, given one that is asked for or reported. */
    public int inlineLimit(int reported) {
        return reported;
    }

    /** Of an {@code ibv_qp_attr_mask}, the attributes that a query may name. */
    public int queryable(int attributes) {
        return attributes;
    }

    public boolean reusesQueuePairs() {
        return true;
    }

    // Where it departs from verbs.

    /** Whether a queue pair may be moved to RESET. If not, it is moved to ERROR and stays there. */
    public boolean resetsSafely() {
        return true;
    }

    /** Whether an object may be destroyed a second time, after the device's removal has failed the first. */
    public boolean repeatsDestroyingSafely() {
        return true;
    }

    /** Whether invalidating a window that is not bound only fails the request. */
    public boolean invalidatesFreeWindowsSafely() {
        return true;
    }

    /** Whether it takes a queue pair's completions away with it, and announces its last shared receive before. */
    public boolean purgesCompletions() {
        return true;
    }

    /** Whether reads and atomics can put their data only where peers may write. */
    public boolean fetchesNeedRemoteWrite() {
        return false;
    }

    /** Whether it may copy a small message out of its completion with the CPU. */
    public boolean copiesSmallReceives() {
        return true;
    }

    /** Whether it ignores the priority of a flow rule whose first specification has a multicast address. */
    public boolean ranksMulticastRulesLast() {
        return false;
    }

    /** The highest retry count with which a request to a dead peer ends. */
    public int maxRetryCount() {
        return 7;
    }

    /** The bit of {@code ibv_wc_flags} that says that a frame's checksums are right. */
    public int checksumFlag() {
        return IBV_WC_IP_CSUM_OK();
    }

    /** The bits of {@code ibv_wc_flags} of which any says that a key was invalidated. */
    public int invalidationFlags() {
        return IBV_WC_WITH_INV();
    }

    /** Whether the driver can be trusted with a fence on a read or an atomic, or else on any other request. */
    public boolean canFence(boolean fetch) {
        return true;
    }

    /** The {@code send_flags} that a send or a write of up to {@code length} bytes must have. They grow with it. */
    public int flagsForOutgoing(int length) {
        return 0;
    }
}
