package io.github.verbs4j.examples;

import io.github.verbs4j.Access;
import io.github.verbs4j.Completion;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.cm.CmOptions;
import io.github.verbs4j.cm.Connection;
import io.github.verbs4j.cm.ConnectionManager;
import io.github.verbs4j.cm.ConnectionRequest;
import io.github.verbs4j.cm.Listener;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** Prints what one {@link HelloClient} writes into its memory. Its arguments are a local IP address and a port. */
public final class HelloServer {
    private HelloServer() {}

    public static void main(String[] arguments) throws Exception {
        InetSocketAddress address = new InetSocketAddress(arguments[0], Integer.parseInt(arguments[1]));
        CmOptions options = CmOptions.defaults().withTimeout(Duration.ofMinutes(1));
        try (ConnectionManager manager = ConnectionManager.open()) {
            Listener listener = manager.listen(address);
            System.out.println("Listening on port " + listener.localAddress().getPort());
            ConnectionRequest request =
                    listener.requests().await(Duration.ofMinutes(5)).orElseThrow();

            MemoryRegion inbox = request.domain().allocate(4096, Access.REMOTE_WRITE);
            RcQueuePair pair = request.rcQueuePair().create();
            pair.receive(1, inbox, 0, 0);
            byte[] key = inbox.remoteBuffer().toBytes();
            Connection connection = request.accept(pair, options.withPrivateData(key));

            pair.receiveCompletions().awaitOne(Completion::requireSuccess, Duration.ofSeconds(30));
            System.out.println("The client wrote: " + inbox.segment().getString(0));
            connection.disconnected().get(30, TimeUnit.SECONDS);
        }
    }
}
