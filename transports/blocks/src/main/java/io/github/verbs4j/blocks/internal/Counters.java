package io.github.verbs4j.blocks.internal;

import io.github.verbs4j.Context;
import io.github.verbs4j.blocks.management.BlocksMXBean;
import io.github.verbs4j.internal.support.Beans;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.function.IntSupplier;
import java.util.function.Supplier;

/** Gathers the figures of all clients and servers. */
@SuppressWarnings("EnumOrdinal") // Counts lie in arrays, where adding to one makes no garbage.
public final class Counters implements BlocksMXBean {
    public static final Counters ALL = new Counters();

    /** What a client counts. */
    public enum Count {
        BYTES_FETCHED,
        BYTES_PUT,
        STALLS,
        RECONNECTIONS
    }

    /** One client's counts. One thread at a time adds to them, which therefore takes no atomic instruction. */
    public static final class Client {
        private final AtomicLongArray counts = new AtomicLongArray(Count.values().length);
        private final Supplier<Context> context;
        private final boolean isConnection;

        /** A cluster's client has counts for each connection, and its own, which are of none. */
        public Client(Supplier<Context> context, boolean isConnection) {
            this.context = context;
            this.isConnection = isConnection;
        }

        public void add(Count count, long more) {
            counts.setOpaque(count.ordinal(), counts.getOpaque(count.ordinal()) + more);
        }

        public long get(Count count) {
            return counts.get(count.ordinal());
        }
    }

    /** A server, by how many clients it has. */
    public record Server(Context context, IntSupplier connections) {}

    private final AtomicBoolean published = new AtomicBoolean();
    private final AtomicLong refusals = new AtomicLong();

    // This object's lock guards these.
    private final Set<Client> clients = new HashSet<>();
    private final Set<Server> servers = new HashSet<>();
    private final long[] ofClosedClients = new long[Count.values().length];

    private Counters() {}

    /** Registers the MXBean, the first time. */
    public void publish() {
        if (!published.getAndSet(true)) {
            Beans.publish("Blocks", this);
        }
    }

    public synchronized void add(Client client) {
        clients.add(client);
    }

    public synchronized void add(Server server) {
        servers.add(server);
    }

    /** It bears being repeated. */
    public synchronized void remove(Client client) {
        if (clients.remove(client)) {
            for (int i = 0; i < ofClosedClients.length; i++) {
                ofClosedClients[i] += client.counts.get(i);
            }
        }
    }

    public synchronized void remove(Server server) {
        servers.remove(server);
    }

    public void countRefusal() {
        refusals.incrementAndGet();
    }

    private synchronized long total(Count count) {
        return ofClosedClients[count.ordinal()]
                + clients.stream().mapToLong(client -> client.get(count)).sum();
    }

    @Override
    public synchronized int getClientConnections() {
        return (int) clients.stream().filter(client -> client.isConnection).count();
    }

    @Override
    public synchronized int getServerConnections() {
        return servers.stream()
                .mapToInt(server -> server.connections.getAsInt())
                .sum();
    }

    @Override
    public long getBytesFetched() {
        return total(Count.BYTES_FETCHED);
    }

    @Override
    public long getBytesPut() {
        return total(Count.BYTES_PUT);
    }

    @Override
    public synchronized long getPinnedBytes() {
        Set<Context> contexts = new HashSet<>();
        clients.forEach(client -> contexts.add(client.context.get()));
        servers.forEach(server -> contexts.add(server.context));
        return contexts.stream().mapToLong(Context::registeredBytes).sum();
    }

    @Override
    public long getStalls() {
        return total(Count.STALLS);
    }

    @Override
    public long getRefusals() {
        return refusals.get();
    }

    @Override
    public long getReconnections() {
        return total(Count.RECONNECTIONS);
    }
}
