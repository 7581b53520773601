package io.github.verbs4j.blocks.internal.client;

import io.github.verbs4j.MemoryAllocator;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.cm.CmOptions;
import java.time.Duration;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The options of {@code BlockClientBuilder}. The domain and the allocator are the caller's, if it gave any. */
public record ClientSettings(
        @Nullable ProtectionDomain domain,
        @Nullable MemoryAllocator allocator,
        long budget,
        long window,
        Duration peerTimeout,
        Supplier<byte[]> credential,
        CmOptions options,
        ExceptionFactory exceptions,
        boolean isForCluster) {
    RequestWindow.Size connectionSize() {
        return isForCluster ? RequestWindow.Size.IN_A_CLUSTER : RequestWindow.Size.OF_ONE_SERVER;
    }
}
