package io.github.verbs4j.internal.flight;

import java.util.Objects;
import jdk.jfr.Category;
import jdk.jfr.Description;
import jdk.jfr.Event;
import jdk.jfr.Label;
import jdk.jfr.Name;
import org.jspecify.annotations.Nullable;

@Name("verbs4j.Connect")
@Label("Connect")
@Description("A step of making a connection: resolving, connecting or accepting")
@Category("RDMA")
final class ConnectEvent extends Event {
    @Label("Verb")
    @Nullable
    String verb;

    @Label("Queue Pair")
    @Nullable
    String queue;

    @Label("Local Address")
    @Nullable
    String local;

    @Label("Remote Address")
    @Nullable
    String remote;

    @Label("Failure")
    @Nullable
    String failure;

    static FlightEvents.Span start(String verb, @Nullable Object queuePair, @Nullable Object local, Object remote) {
        ConnectEvent event = new ConnectEvent();
        event.begin();
        return thrown -> {
            event.end();
            if (event.shouldCommit()) {
                event.verb = verb;
                event.queue = FlightEvents.text(queuePair);
                event.local = FlightEvents.text(local);
                event.remote = FlightEvents.text(remote);
                event.failure = thrown == null
                        ? null
                        : Objects.requireNonNullElse(
                                thrown.getMessage(), thrown.getClass().getName());
                event.commit();
            }
        };
    }
}
