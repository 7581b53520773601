package io.github.verbs4j.blocks.internal.client;

import io.github.verbs4j.Context;
import io.github.verbs4j.Destination;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.Resource;
import io.github.verbs4j.SrdQueuePair;
import io.github.verbs4j.Verbs;
import io.github.verbs4j.address.QueuePairAddress;
import io.github.verbs4j.address.Transport;
import io.github.verbs4j.blocks.internal.protocol.Rendezvous;
import io.github.verbs4j.cm.ConnectionException;
import io.github.verbs4j.internal.support.Ranges;
import io.github.verbs4j.internal.support.Undo;
import java.nio.ByteBuffer;
import java.nio.channels.AsynchronousChannelGroup;
import org.jspecify.annotations.Nullable;

/** Makes an SRD queue pair for each server, which it meets by a {@link Rendezvous}. */
final class SrdDialer implements Dialer {
    private final ProtectionDomain domain;
    private final boolean ownsContext;
    private final AsynchronousChannelGroup sockets;

    SrdDialer(@Nullable ProtectionDomain given, Undo undo) {
        ownsContext = given == null;
        domain = given == null ? undo.acquire(Verbs::open, Context::close).createProtectionDomain() : given;
        Rendezvous.requireReads(domain.context());
        sockets = undo.acquire(Rendezvous::startThread, Rendezvous::stopThread);
    }

    @Override
    public ProtectionDomain domain() {
        return domain;
    }

    @Override
    public Transport transport() {
        return Transport.EFA;
    }

    @Override
    public Answer dial(Call call, Undo undo) throws InterruptedException {
        Ranges.checkResolved(call.server());
        SrdQueuePair pair = undo.acquire(
                Rendezvous.queuePair(domain).sendDepth(call.depth()).worker(call.worker())::create, Resource::close);
        Lifeline lifeline = undo.acquire(() -> new Lifeline(sockets), Lifeline::close);
        long start = System.nanoTime();
        ByteBuffer frame =
                lifeline.exchange(call.server(), Rendezvous.frame(call.hello(), pair.localAddress()), call.options());
        long nanos = System.nanoTime() - start;
        byte[] answer = Rendezvous.handshakeIn(frame);
        QueuePairAddress peer = Rendezvous.addressIn(frame)
                .orElseThrow(() ->
                        new ConnectionException("connect", call.server(), ConnectionException.Reason.REJECTED, answer));
        Destination server = undo.acquire(() -> pair.createDestination(peer), Destination::close);
        lifeline.watch(call.onEnd());
        return new Answer(new SrdLink(pair, server, lifeline, call.depth()), answer, nanos);
    }

    @Override
    public void close() {
        Rendezvous.stopThread(sockets);
        if (ownsContext) {
            domain.context().close();
        }
    }
}
