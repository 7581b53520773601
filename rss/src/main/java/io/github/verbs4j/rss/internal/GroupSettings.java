package io.github.verbs4j.rss.internal;

import io.github.verbs4j.CompletionField;
import io.github.verbs4j.CompletionQueueBuilder;
import io.github.verbs4j.DataPath;
import io.github.verbs4j.LinkLayer;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.QueuePair;
import io.github.verbs4j.QueuePairBuilder;
import io.github.verbs4j.ResourceGroup;
import io.github.verbs4j.Worker;
import io.github.verbs4j.error.UnsupportedVerbException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.flow.Protocol;
import io.github.verbs4j.rss.hash.RssKey;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What a group is made with, once the builder's defaults are worked out.
 *
 * @param datagrams whether it receives UD datagrams, and not Ethernet frames
 * @param fields what it needs of each completion beyond the usual
 * @param checksums whether packets tell the adapter's verdict on their checksums
 * @param hostClock whether packets tell the host's time at the poll
 */
public record GroupSettings(
        ProtectionDomain domain,
        boolean datagrams,
        int port,
        LinkLayer linkLayer,
        List<Queue> queues,
        Set<CompletionField> fields,
        boolean checksums,
        boolean hostClock,
        @Nullable DataPath dataPath,
        RssKey key,
        Set<Protocol> hashedPorts,
        int parentDepth,
        int gidIndex,
        int queueKey) {

    /** The sizes of one queue. {@code pieces} are those of a buffer's scatter entries. */
    public record Queue(int depth, List<Integer> pieces, int sendDepth) {
        int bufferSize() {
            return pieces.stream().mapToInt(Integer::intValue).sum();
        }
    }

    private CompletionQueueBuilder completionQueue(int capacity) {
        CompletionQueueBuilder builder = domain.context().completionQueue(capacity);
        return dataPath == null ? builder : builder.dataPath(dataPath);
    }

    /** Gives a queue pair that sends a completion queue for that, if the path is insisted on. Else it makes its own. */
    public <Q extends QueuePair> QueuePairBuilder<Q> withSendDepth(
            QueuePairBuilder<Q> builder, int depth, ResourceGroup resources) {
        builder.sendDepth(depth);
        return dataPath == null
                ? builder
                : builder.sendCompletions(resources.adopt(completionQueue(depth).create()));
    }

    /** For receives, with the fields that packets tell. */
    Worker createWorker(int capacity) {
        CompletionQueueBuilder builder = completionQueue(capacity);
        return (fields.isEmpty() ? builder : builder.extended(fields.toArray(CompletionField[]::new))).createWorker();
    }

    /** Makes a part of one queue, so that a failure names the queue. */
    public static <T> T forQueue(int index, Supplier<T> part) {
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
