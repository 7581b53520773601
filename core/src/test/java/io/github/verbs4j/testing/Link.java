package io.github.verbs4j.testing;

import io.github.verbs4j.ConnectOptions;
import io.github.verbs4j.ConnectedQueuePair;
import io.github.verbs4j.QueuePairBuilder;
import java.time.Duration;

/** Two queue pairs that are connected to each other. */
public record Link<P extends ConnectedQueuePair>(P near, P far) {
    /** Patient enough for a peer under emulation. */
    public static final ConnectOptions OPTIONS = ConnectOptions.defaults().withAckTimeout(Duration.ofMillis(500));

    public static <P extends ConnectedQueuePair> Link<P> of(QueuePairBuilder<P> builder) {
        return of(builder.create(), builder.create(), OPTIONS);
    }

    public static <P extends ConnectedQueuePair> Link<P> of(P near, P far, ConnectOptions options) {
        near.connect(far.localAddress(), options);
        far.connect(near.localAddress(), options);
        return new Link<>(near, far);
    }
}
