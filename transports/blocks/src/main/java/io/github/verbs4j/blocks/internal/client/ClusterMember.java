package io.github.verbs4j.blocks.internal.client;

import static java.util.Objects.requireNonNull;

import io.github.verbs4j.blocks.internal.Counters;
import io.github.verbs4j.blocks.internal.client.ExceptionFactory.Reason;
import io.github.verbs4j.error.ResourceClosedException;
import java.net.InetSocketAddress;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * A {@link ClusterEngine}'s dealings with one server. It connects, and then runs a {@link ClientEngine} until that has
 * lost the server or has long been idle. It is for the cluster's thread, but for {@link #askForTurn}.
 */
final class ClusterMember {
    /** A server that has been started again at the same address has another identity, and so is another member. */
    record Server(InetSocketAddress address, long identity) {
        static Server of(Job job) {
            return new Server(requireNonNull(job.server), job.ticket.server());
        }
    }

    /** After so many peer timeouts without a job it disconnects. */
    private static final int IDLE_TIMEOUTS = 6;

    final Server server;

    /** The jobs that its engine has not yet taken. */
    final JobList arrivals = new JobList();

    /** Whether it has asked for a turn since its last one began. */
    volatile boolean wantsTurn;

    private final ClientSettings settings;
    private final Connector connector;
    private final Queue<ClusterMember> turns;
    private @Nullable ConnectAttempt attempt;
    private @Nullable ClientEngine engine;
    private @Nullable RuntimeException ending;
    private long lastBusy = System.nanoTime();

    /** It asks for a turn by joining {@code turns}. If it does so on another thread, it then runs {@code signal}. */
    ClusterMember(
            Server server, ClientSettings settings, Devices devices, Queue<ClusterMember> turns, Runnable signal) {
        this.server = server;
        this.settings = settings;
        this.turns = turns;
        connector = new Connector(server.address(), server.identity(), settings, devices, () -> {
            askForTurn();
            signal.run();
        });
    }

    void askForTurn() {
        if (!wantsTurn) {
            wantsTurn = true;
            turns.add(this);
        }
    }

    /** The {@link System#nanoTime} at which it needs a turn, if nothing happens before. */
    long nextTurn() {
        if (engine != null) {
            return engine.nextTurn();
        }
        return attempt == null ? lastBusy : attempt.deadline;
    }

    /** Why it takes no more jobs, or null. */
    @Nullable
    RuntimeException ending() {
        return ending == null && engine != null ? engine.ending() : ending;
    }

    /** Whether it has ended because a server that it had reached has gone. */
    boolean hasLostServer() {
        return engine != null && ending() != null && !(ending() instanceof ResourceClosedException);
    }

    /** Moves its jobs on, and adds those that have finished to {@code finished}. */
    void turn(long now, JobList finished) {
        wantsTurn = false;
        if (engine == null && ending == null) {
            connect(now);
        }
        if (engine == null) {
            return;
        }
        if (arrivals.first != null || !engine.hasNoJobs()) {
            lastBusy = now;
        } else if (now - lastBusy > IDLE_TIMEOUTS * settings.peerTimeout().toNanos()) {
            engine.end(new ResourceClosedException(engine));
        }
        engine.take(arrivals);
        if (engine.turn()) {
            askForTurn();
        }
        finished.takeAll(engine.finished());
    }

    private void connect(long now) {
        ConnectAttempt current = attempt;
        if (current != null && !current.isOver()) {
            return;
        }
        if (current != null && current.window != null) {
            ClientEngine connected = new ClientEngine(connector, current.window, settings, this::askForTurn);
            Counters.ALL.add(connected.counts);
            engine = connected;
            attempt = null;
        } else if (current != null && current.failure != null) {
            ending = explain(current.failure);
        } else {
            // This is the first attempt, or the JVM was short of something during the last.
            attempt = new ConnectAttempt(connector, now + settings.peerTimeout().toNanos(), current != null);
            attempt.start();
        }
    }

    private RuntimeException explain(RuntimeException failure) {
        if (failure instanceof ResourceClosedException ? connector.devices.isDomainClosed() : connector.isRefused()) {
            return failure;
        }
        String message = "Cannot reach the block server at " + server.address() + ". " + failure.getMessage();
        return settings.exceptions().create(Reason.SERVER_LOST, message, failure);
    }

    /** Disconnects, and finishes its jobs with {@code reason} unless it has ended for another. It bears repeating. */
    void close(RuntimeException reason, JobList finished) {
        if (attempt != null) {
            attempt.cancel();
        }
        if (engine == null) {
            for (Job job = arrivals.first; job != null; job = arrivals.first) {
                job.failure = reason;
                finished.take(job, arrivals);
            }
            connector.close();
        } else {
            engine.end(reason);
            engine.take(arrivals);
            boolean _ = engine.turn();
            finished.takeAll(engine.finished());
            engine.close();
        }
    }
}
