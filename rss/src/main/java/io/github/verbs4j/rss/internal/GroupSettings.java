package io.github.verbs4j.rss;

import io.github.verbs4j.CompletionField;
import io.github.verbs4j.CompletionQueue;
import io.github.verbs4j.CompletionQueueBuilder;
import io.github.verbs4j.DataPath;
import io.github.verbs4j.LinkLayer;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.QueuePair;
import io.github.verbs4j.QueuePairBuilder;
import io.github.verbs4j.ResourceGroup;
import io.github.verbs4j.error.UnsupportedVerbException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.flow.Protocol;
import io.github.verbs4j.rss.hash.RssKey;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What a group is made with, once the builder's defaults are worked out. */
record GroupSettings(
        ProtectionDomain domain,
        RssTraffic traffic,
        int port,
        LinkLayer linkLayer,
        List<RssQueueOptions> queues,
        Set<PacketField> fields,
        TimeSource timeSource,
        @Nullable DataPath dataPath,
        RssKey key,
        Set<Protocol> hashedPorts,
        int parentDepth,
        int gidIndex,
        int queueKey) {

    CompletionQueueBuilder completionQueue(int capacity) {
        CompletionQueueBuilder builder = domain.context().completionQueue(capacity);
        return dataPath == null ? builder : builder.dataPath(dataPath);
    }

    /** Gives a queue pair that sends a completion queue for that, if the path is insisted on. Else it makes its own. */
    <Q extends QueuePair> QueuePairBuilder<Q> withSendDepth(
            QueuePairBuilder<Q> builder, int depth, ResourceGroup resources) {
        builder.sendDepth(depth);
        return dataPath == null
                ? builder
                : builder.sendCompletions(resources.adopt(completionQueue(depth).create()));
    }

    /** For receives, with the fields that packets tell. */
    CompletionQueue createCompletionQueue(int capacity) {
        CompletionQueueBuilder builder = completionQueue(capacity);
        CompletionField[] optional = fields.stream()
                .flatMap(field -> switch (field) {
                    case TIMESTAMP -> Stream.of(CompletionField.TIMESTAMP);
                    case VLAN -> Stream.of(CompletionField.VLAN);
                    case ARRIVAL_TIME ->
                        timeSource == TimeSource.HARDWARE ? Stream.of(CompletionField.WALL_CLOCK) : Stream.empty();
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
