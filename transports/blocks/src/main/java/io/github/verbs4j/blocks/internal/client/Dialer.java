package io.github.verbs4j.blocks.internal.client;

import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.Worker;
import io.github.verbs4j.address.Transport;
import io.github.verbs4j.blocks.internal.protocol.Rendezvous;
import io.github.verbs4j.cm.CmOptions;
import io.github.verbs4j.cm.ConnectionException;
import io.github.verbs4j.internal.support.Undo;
import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;

/** Makes {@link Link}s from one device. */
interface Dialer extends AutoCloseable {
    /**
     * What a connection is to be like.
     *
     * @param options its timeout and path
     * @param onEnd run on any thread when it has ended
     */
    @SuppressWarnings("ArrayRecordComponent")
    record Call(InetSocketAddress server, byte[] hello, CmOptions options, Worker worker, int depth, Runnable onEnd) {}

    /** {@code nanos} is how long the server took to accept. */
    @SuppressWarnings("ArrayRecordComponent")
    record Answer(Link link, byte[] welcome, long nanos) {}

    /** Opens the device of the given domain, or else the one that reaches {@code server}. {@code undo} closes it. */
    static Dialer open(@Nullable ProtectionDomain given, InetSocketAddress server, CmOptions options, Undo undo)
            throws InterruptedException {
        return Rendezvous.isNeeded(given) ? new SrdDialer(given, undo) : new CmDialer(given, server, options, undo);
    }

    ProtectionDomain domain();

    Transport transport();

    /**
     * {@code undo} closes the link.
     *
     * @throws ConnectionException with the server's refusal as its private data, if there was one
     */
    Answer dial(Call call, Undo undo) throws InterruptedException;

    /** Also closes the device, unless the domain was given. */
    @Override
    void close();
}
