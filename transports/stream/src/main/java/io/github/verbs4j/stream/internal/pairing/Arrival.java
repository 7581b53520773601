package io.github.verbs4j.stream.internal.pairing;

import io.github.verbs4j.stream.internal.Stream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A server's steps of pairing, for a TCP connection that has been claimed. It is for the {@link PairingLoop}. */
final class Arrival {
    /** A client shuts its output down as soon as it has connected. One that stays silent was claimed by another. */
    private static final Duration SILENCE = Duration.ofSeconds(2);

    /** Longer than any client goes on trying, by default. */
    private static final Duration INVITATION_LIFE = Duration.ofSeconds(30);

    private final PairingLoop loop;
    private final SocketChannel tcp;
    private final Invitations invitations;
    private final List<InetAddress> own;
    private final Consumer<DualListener.@Nullable Accepted> onEnd;

    private @Nullable Invitation invitation;
    private @Nullable Future<?> timer;
    private boolean hasEnded;

    /** {@code onEnd} is given the connection for the user, or null if nothing has come of it. */
    Arrival(
            PairingLoop loop,
            SocketChannel tcp,
            Invitations invitations,
            List<InetAddress> own,
            Consumer<DualListener.@Nullable Accepted> onEnd) {
        this.loop = loop;
        this.tcp = tcp;
        this.invitations = invitations;
        this.own = own;
        this.onEnd = onEnd;
    }

    void start() {
        try {
            tcp.configureBlocking(false);
            loop.watch(tcp, SelectionKey.OP_READ, this::readable);
            timer = loop.after(SILENCE, () -> {
                if (invitation == null) {
                    end(new DualListener.Accepted(tcp, null));
                }
            });
        } catch (IOException failure) {
            abandon();
        }
    }

    /** With no bytes to read, it is the input's end that has come. Reading would take a plain client's bytes. */
    private void readable() {
        try {
            if (tcp.socket().getInputStream().available() > 0) {
                end(new DualListener.Accepted(tcp, null));
            } else {
                invite();
            }
        } catch (IOException clientHasGone) {
            abandon();
        }
    }

    private void invite() throws IOException {
        loop.release(tcp);
        cancelTimer();
        InetAddress reached = tcp.socket().getLocalAddress();
        List<InetAddress> offered = own.stream()
                .sorted(Comparator.comparing(address -> !address.equals(reached)))
                .limit(Invitation.MOST_ADDRESSES)
                .toList();
        invitation = invitations.invite(offered, this::connected);
        timer = loop.after(INVITATION_LIFE, this::abandon);
        ByteBuffer bytes = invitation.toBuffer();
        tcp.write(bytes);
        if (bytes.hasRemaining()) {
            abandon();
        }
    }

    private void connected(@Nullable Stream stream) {
        if (stream == null) {
            abandon();
            return;
        }
        Socket ends = tcp.socket();
        end(new DualListener.Accepted(
                tcp, new StreamSocket(stream, (InetSocketAddress) ends.getLocalSocketAddress(), (InetSocketAddress)
                        ends.getRemoteSocketAddress())));
    }

    void abandon() {
        end(null);
    }

    private void end(DualListener.@Nullable Accepted accepted) {
        if (hasEnded) {
            return;
        }
        hasEnded = true;
        cancelTimer();
        loop.release(tcp);
        if (invitation != null) {
            invitations.withdraw(invitation);
        }
        if (accepted == null) {
            PairingLoop.reset(tcp);
        }
        onEnd.accept(accepted);
    }

    private void cancelTimer() {
        if (timer != null) {
            timer.cancel(false);
        }
    }
}
