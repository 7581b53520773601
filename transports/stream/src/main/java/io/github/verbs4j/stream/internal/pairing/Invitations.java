package io.github.verbs4j.stream.internal.pairing;

import io.github.verbs4j.stream.internal.Acceptor;
import io.github.verbs4j.stream.internal.Gate;
import io.github.verbs4j.stream.internal.Passwords;
import io.github.verbs4j.stream.internal.Settings;
import io.github.verbs4j.stream.internal.Stream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.net.SocketException;
import java.security.SecureRandom;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The one RDMA listener that the {@link DualListener}s of a process share, on a free port, and the invitations to it
 * that are open. A peer with no invitation is rejected before anything is made for it.
 */
final class Invitations implements Gate {
    // This class's lock guards these.
    private static @Nullable Invitations shared;
    private static int users;

    /** {@code outcome} is given the stream, or null if none could be made. */
    private record Guest(long reply, Consumer<@Nullable Stream> outcome) {}

    private final PairingLoop loop;
    private final SecureRandom random = new SecureRandom();

    /** By the password that each will say. */
    private final Map<Long, Guest> guests = new ConcurrentHashMap<>();

    private final Acceptor acceptor;

    private Invitations(PairingLoop loop) throws IOException {
        this.loop = loop;
        acceptor = Acceptor.listen(new InetSocketAddress(0), Settings.DEFAULTS, this, () -> loop.execute(this::greet));
    }

    /** Each call needs a {@link #leave}. */
    static synchronized Invitations join(PairingLoop loop) throws IOException {
        shared = shared == null ? new Invitations(loop) : shared;
        users++;
        return shared;
    }

    void leave() {
        synchronized (Invitations.class) {
            if (--users == 0) {
                shared = null;
                acceptor.close();
            }
        }
    }

    /** {@code outcome} is told on the loop, unless the invitation is withdrawn first. */
    Invitation invite(List<InetAddress> addresses, Consumer<@Nullable Stream> outcome) {
        // 0 stands for no password.
        Passwords passwords = new Passwords(random.nextLong() | 1, random.nextLong() | 1);
        guests.put(passwords.request(), new Guest(passwords.reply(), outcome));
        return new Invitation(passwords, acceptor.localAddress().getPort(), addresses);
    }

    void withdraw(Invitation invitation) {
        guests.remove(invitation.passwords().request());
    }

    @Override
    public long admit(long password) throws ProtocolException {
        Guest guest = guests.get(password);
        if (guest == null) {
            throw new ProtocolException("the peer has not been invited");
        }
        return guest.reply;
    }

    @Override
    public void refused(long password) {
        Host.met(Fallback.LOCKED_MEMORY);
        loop.execute(() -> settle(password, null));
    }

    @Override
    public boolean keepsPeersWaiting() {
        return false;
    }

    private void greet() {
        try {
            for (Stream stream = acceptor.poll(); stream != null; stream = acceptor.poll()) {
                settle(stream.password(), stream);
            }
        } catch (SocketException refusal) {
            // The gate has been told of that peer, who falls back to TCP.
        } catch (IOException closed) {
            // Closing has reset the streams that were left.
        }
    }

    private void settle(long password, @Nullable Stream stream) {
        Guest guest = guests.remove(password);
        if (guest != null) {
            guest.outcome.accept(stream);
        } else if (stream != null) {
            stream.discard();
        }
    }
}
