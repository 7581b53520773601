package io.github.verbs4j.cm;

import static io.github.verbs4j.bindings.generated.Constants.RDMA_PS_UDP;

import io.github.verbs4j.UdQueuePair;
import io.github.verbs4j.address.QueuePairAddress;
import io.github.verbs4j.internal.support.Background;
import io.github.verbs4j.internal.support.Undo;
import java.net.InetSocketAddress;

/** A port on which peers can look up a UD queue pair. See {@link ConnectionManager#publish}. */
public final class Publication implements AutoCloseable {
    private final Listener listener;

    private Publication(Listener listener) {
        this.listener = listener;
    }

    static Publication open(ConnectionManager manager, InetSocketAddress local, UdQueuePair pair, CmOptions options) {
        requireQueueKey(pair);
        try (Undo undo = new Undo()) {
            Listener listener = Listener.open(manager, local, options, RDMA_PS_UDP());
            undo.add(listener::close);
            listener.closeWith(pair);
            listener.requests().listen(request -> request.answer(pair, options), Background.commands());
            return undo.keep(new Publication(listener));
        }
    }

    static void requireQueueKey(UdQueuePair pair) {
        if (pair.localAddress().queueKey() != QueuePairAddress.DEFAULT_QUEUE_KEY) {
            throw new IllegalArgumentException("Peers would send to " + pair
                    + " with the wrong Q_Key. Leave its queueKey at QueuePairAddress.DEFAULT_QUEUE_KEY.");
        }
    }

    /** The address that peers look up, with the port that it was given. */
    public InetSocketAddress localAddress() {
        return listener.localAddress();
    }

    /** Stops answering. */
    @Override
    public void close() {
        listener.close();
    }
}
