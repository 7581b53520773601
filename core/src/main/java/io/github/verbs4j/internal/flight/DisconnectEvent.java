package io.github.verbs4j.internal.flight;

import jdk.jfr.Category;
import jdk.jfr.Description;
import jdk.jfr.Event;
import jdk.jfr.Label;
import jdk.jfr.Name;
import org.jspecify.annotations.Nullable;

@Name("verbs4j.Disconnect")
@Label("Disconnect")
@Description("The end of a connection that the connection manager made")
@Category("RDMA")
final class DisconnectEvent extends Event {
    @Label("Queue Pair")
    @Nullable
    String queue;

    @Label("Local Address")
    @Nullable
    String local;

    @Label("Remote Address")
    @Nullable
    String remote;

    @Label("By the Peer")
    boolean byPeer;

    static void record(Object queuePair, Object local, Object remote, boolean byPeer) {
        DisconnectEvent event = new DisconnectEvent();
        if (event.shouldCommit()) {
            event.queue = queuePair.toString();
            event.local = FlightEvents.text(local);
            event.remote = FlightEvents.text(remote);
            event.byPeer = byPeer;
            event.commit();
        }
    }
}
