package io.github.verbs4j.spark.internal;

import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.network.shuffle.ShuffleIndexInformation;
import org.apache.spark.network.shuffle.ShuffleIndexRecord;
import org.apache.spark.shuffle.IndexShuffleBlockResolver;
import org.jspecify.annotations.Nullable;
import scala.Option;

/**
 * Finds blocks in this executor's map outputs. It keeps their indexes, since opening one for each block would cost more
 * than all else that serving it does. For any thread.
 */
final class MapOutputs {
    /**
     * Further indexes are read each time. Every reducer reads them all, so evicting would keep none for its next use.
     */
    private static final long MOST_INDEX_BYTES = 32 << 20;

    private record Key(int shuffle, long map) {}

    private record Output(DataFile file, ShuffleIndexInformation index) {}

    private final IndexShuffleBlockResolver resolver;

    // This object's lock guards these.
    private final Map<Key, Output> known = new HashMap<>();
    private long indexBytes;

    MapOutputs(IndexShuffleBlockResolver resolver) {
        this.resolver = resolver;
    }

    /** It takes {@code shuffle_SHUFFLE_MAP_REDUCER}, and for a run of reducers also {@code _END}. */
    Optional<DataFile.Range> locate(String block) {
        String[] parts = block.split("_", -1);
        if (!parts[0].equals("shuffle") || parts.length < 4 || parts.length > 5) {
            return Optional.empty();
        }
        try {
            Output output = outputOf(new Key(Integer.parseInt(parts[1]), Long.parseLong(parts[2])));
            int first = Integer.parseInt(parts[3]);
            ShuffleIndexRecord place =
                    output.index.getIndex(first, parts.length == 5 ? Integer.parseInt(parts[4]) : first + 1);
            return place.length() > 0
                    ? Optional.of(new DataFile.Range(output.file, place.offset(), place.length()))
                    : Optional.empty();
        } catch (IOException | RuntimeException missing) {
            // Spark's own server will be asked next, and will report it.
            ExecutorShuffle.LOG.debug("Cannot find {}", block, missing);
            return Optional.empty();
        }
    }

    private Output outputOf(Key key) throws IOException {
        Output last = cached(key);
        Path path = last == null ? resolver.getDataFile(key.shuffle, key.map).toPath() : last.file.path();
        DataFile file = DataFile.asItIsNow(key.shuffle, path);
        if (last != null && last.file.equals(file)) {
            return last;
        }
        String index =
                resolver.getIndexFile(key.shuffle, key.map, Option.empty()).getPath();
        Output output = new Output(file, new ShuffleIndexInformation(index));
        remember(key, output);
        return output;
    }

    private synchronized @Nullable Output cached(Key key) {
        return known.get(key);
    }

    private synchronized void remember(Key key, Output output) {
        forget(key);
        if (indexBytes + output.index.getRetainedMemorySize() <= MOST_INDEX_BYTES) {
            known.put(key, output);
            indexBytes += output.index.getRetainedMemorySize();
        }
    }

    private void forget(Key key) {
        Output old = known.remove(key);
        indexBytes -= old == null ? 0 : old.index.getRetainedMemorySize();
    }

    synchronized void remove(int shuffle) {
        known.keySet().stream().filter(key -> key.shuffle == shuffle).toList().forEach(this::forget);
    }
}
