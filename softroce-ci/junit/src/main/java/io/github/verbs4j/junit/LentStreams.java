package io.github.verbs4j.junit;

import io.github.verbs4j.stream.RdmaChannel;
import io.github.verbs4j.stream.RdmaServerChannel;
import java.io.IOException;

/** Lends streams. It is a class apart, so that it is loaded only for tests that have {@code verbs4j-stream}. */
final class LentStreams {
    private record Ends(RdmaChannel client, RdmaChannel server) {}

    private LentStreams() {}

    /** Each two in a row are the ends of one stream, the client's first. */
    static Object end(Lease lease, int index) throws Exception {
        Ends ends = (Ends) lease.lend(Ends.class, index / 2, (_, _) -> connect(lease));
        return index % 2 == 0 ? ends.client : ends.server;
    }

    private static Ends connect(Lease lease) throws IOException {
        try (RdmaServerChannel listener = RdmaServerChannel.listen(lease.anyPort())) {
            RdmaChannel client = lease.takeBack(RdmaChannel.connect(listener.localAddress()));
            return new Ends(client, lease.takeBack(listener.accept()));
        }
    }
}
