package io.github.verbs4j.rss;

import io.github.verbs4j.CompletionField;
import io.github.verbs4j.CompletionQueue;
import io.github.verbs4j.CompletionQueueBuilder;
import io.github.verbs4j.LinkLayer;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.error.UnsupportedVerbException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.flow.FlowRule;
import io.github.verbs4j.flow.Protocol;
import io.github.verbs4j.rss.hash.RssKey;
import io.github.verbs4j.rss.hash.RssTable;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** What a group is made with, once the builder's defaults are worked out. */
record Plan(
        ProtectionDomain domain,
        RssTraffic traffic,
        int port,
        LinkLayer linkLayer,
        List<RssQueueOptions> queues,
        List<FlowRule> filters,
        Set<PacketField> fields,
        RssKey key,
        RssTable table,
        Set<Protocol> hashedPorts,
        int parentDepth,
        int gidIndex,
        int queueKey) {

    CompletionQueue createCompletionQueue(int capacity) {
        CompletionQueueBuilder builder = domain.context().completionQueue(capacity);
        CompletionField[] optional = fields.stream()
                .flatMap(field -> switch (field) {
                    case TIMESTAMP -> Stream.of(CompletionField.TIMESTAMP);
                    case VLAN -> Stream.of(CompletionField.VLAN);
                    case CHECKSUM -> Stream.empty();
                })
                .toArray(CompletionField[]::new);
        return (optional.length == 0 ? builder : builder.extended(optional)).create();
    }

    /** Makes a part of one queue, so that a failure names the queue. */
    static <T> T forQueue(int index, Supplier<T> part) {
        String prefix = "Queue " + index + " of the RSS group could not be created. ";
        try {
            return part.get();
        } catch (UnsupportedVerbException e) {
            throw new UnsupportedVerbException(e.verb(), prefix + e.getMessage());
        } catch (VerbsException e) {
            throw new VerbsException(e.verb(), e.errno(), prefix + e.getMessage());
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(prefix + e.getMessage(), e);
        }
    }
}
