package io.github.verbs4j;

import io.github.verbs4j.bindings.InlineVerbs;
import io.github.verbs4j.flow.FlowRule;
import io.github.verbs4j.internal.Errors;
import io.github.verbs4j.internal.ownership.Lifetime;
import io.github.verbs4j.internal.queuepair.QueuePairType;
import io.github.verbs4j.internal.structs.FlowSpecs;
import io.github.verbs4j.internal.support.Errno;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A {@link FlowRule} in force on a queue pair: {@code struct ibv_flow}. Closing it ends the steering. */
public final class Flow extends DomainResource {
    private static final String CREATE = "ibv_create_flow";

    private final FlowRule rule;

    private Flow(Lifetime lifetime, ProtectionDomain domain, long handle, FlowRule rule) {
        super(lifetime, domain, handle);
        this.rule = rule;
    }

    static Flow open(DomainResource pair, int port, FlowRule rule, @Nullable FlowCounters counters) {
        if (rule.drops() && rule.tag().isPresent()) {
            throw new IllegalArgumentException("A rule that drops frames has none to tag: " + rule);
        }
        if (rule.split().size() > 1) {
            throw new IllegalArgumentException("A device matches ports by a mask, and no one mask gives those of "
                    + rule + ". Create a flow for each rule of its split().");
        }
        return create(counters == null ? List.of(pair) : List.of(pair, counters), lifetime -> {
            try (Arena arena = Arena.ofConfined()) {
                long context = pair.context().handle;
                MemorySegment attributes = FlowSpecs.write(
                        rule,
                        port,
                        counters == null ? 0 : counters.handle,
                        pair.context().provider.ranksMulticastRulesLast(),
                        arena);
                long handle = lifetime.own(
                        () -> InlineVerbs.createFlow(context, pair.handle, attributes),
                        "ibv_destroy_flow",
                        flow -> InlineVerbs.destroyFlow(context, flow));
                if (handle < 0) {
                    throw Errors.failure(
                            handle,
                            CREATE,
                            pair,
                            Errno.ENOMEM.is(handle)
                                    ? "the device has no room for " + rule + ", or no such priority."
                                    : Errno.EPERM.is(handle)
                                            ? QueuePairType.RAW_PACKET.cause(handle)
                                            : Errors.usualCause(handle) + " The rule is " + rule + ".");
                }
                return new Flow(lifetime, pair.domain, handle, rule);
            }
        });
    }

    /** What it matches. */
    public FlowRule rule() {
        return rule;
    }

    @Override
    public String toString() {
        return "the flow " + rule + " on " + context();
    }
}
