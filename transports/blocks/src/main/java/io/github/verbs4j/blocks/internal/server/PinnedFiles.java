package io.github.verbs4j.blocks.internal.server;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/**
 * Keeps the pinned files within three quarters of the spare memory. With no locked-memory limit the kernel refuses no
 * pinning, and kills a process when memory runs out. It also goes on counting pinned files as memory that it could
 * reclaim, so they are counted here. A range that is exported several times counts once.
 */
final class PinnedFiles {
    private record Range(Object file, long offset, long length) {}

    /** One export's need to pin a range. */
    final class Claim {
        private final Range range;

        private Claim(Range range) {
            this.range = range;
        }

        /** Returns false if there is no room. */
        boolean tryTake() {
            long most = spare.bytes() / 4 * 3;
            long length = range.length();
            synchronized (claims) {
                if (!claims.containsKey(range)) {
                    if (length > most - bytes) {
                        return false;
                    }
                    claims.put(range, new HashSet<>());
                    bytes += length;
                }
                requireNonNull(claims.get(range)).add(this);
                return true;
            }
        }

        /** It does nothing if the claim was never taken, or has been released. */
        void release() {
            long length = range.length();
            synchronized (claims) {
                Set<Claim> holders = claims.get(range);
                if (holders != null) {
                    holders.remove(this);
                    if (holders.isEmpty()) {
                        claims.remove(range);
                        bytes -= length;
                    }
                }
            }
        }
    }

    private final SpareMemory spare;

    /** It is its own lock, and that of {@link #bytes}. */
    private final Map<Range, Set<Claim>> claims = new HashMap<>();

    private long bytes;

    PinnedFiles(SpareMemory spare) {
        this.spare = spare;
    }

    Claim newClaim(Object file, long offset, long length) {
        return new Claim(new Range(file, offset, length));
    }
}
