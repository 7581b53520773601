package io.github.verbs4j.blocks.internal.client;

import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.Resource;
import io.github.verbs4j.blocks.internal.client.ExceptionFactory.Reason;
import io.github.verbs4j.blocks.internal.protocol.Handshake;
import io.github.verbs4j.blocks.internal.protocol.TicketFields;
import io.github.verbs4j.cm.CmOptions;
import io.github.verbs4j.cm.ConnectionException;
import io.github.verbs4j.internal.support.Deadline;
import io.github.verbs4j.internal.support.Undo;
import java.net.InetSocketAddress;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** Makes a client's connections to one server. */
final class Connector implements AutoCloseable {
    final InetSocketAddress address;
    final Devices devices;

    /** Has the connections' engine take a turn. For any thread. */
    final Runnable wake;

    private final ClientSettings settings;
    private final long clientIdentity = new SecureRandom().nextLong();

    /** The memory that its connections use one after another. */
    private @Nullable MemoryRegion scratch;

    /** The fingerprint of the first server that answered. Later connections must reach the same one. */
    private OptionalLong fingerprint = OptionalLong.empty();

    /** The server's identity, once a ticket has told it. */
    private volatile long identity = Handshake.NO_TICKET;

    private long handshakeNanos;

    /** Whether the server has refused this client for a reason that will not pass, or no device can be opened. */
    private boolean isRefusedForGood;

    /** {@code identity} is that of the server which is expected, or {@link Handshake#NO_TICKET} for any. */
    Connector(InetSocketAddress address, long identity, ClientSettings settings, Devices devices, Runnable wake) {
        this.address = address;
        this.identity = identity;
        this.settings = settings;
        this.devices = devices;
        this.wake = wake;
    }

    /** How long the server took to accept the last connection. */
    long handshakeNanos() {
        return handshakeNanos;
    }

    /** Whether the server made this ticket. If so, later connections show that they have one. For any thread. */
    boolean recognises(TicketFields ticket) {
        if (identity == Handshake.NO_TICKET && Handshake.fingerprint(ticket.server()) == fingerprint.orElseThrow()) {
            identity = ticket.server();
        }
        return ticket.server() == identity && identity != Handshake.NO_TICKET;
    }

    /** Makes the first connection. */
    RequestWindow connect() throws InterruptedException {
        return connect(settings.options());
    }

    /**
     * Makes one attempt.
     *
     * @throws RuntimeException for which {@link #isFinal} tells whether another is of any use
     */
    RequestWindow reconnect(Deadline deadline) throws InterruptedException {
        CmOptions attempt = settings.options().withTimeout(Duration.ofNanos(Math.max(0, deadline.remainingNanos())));
        if (settings.domain() != null && devices.current().hasFailed()) {
            isRefusedForGood = true;
            String message =
                    "the device of the client's given domain has failed. Open it again, and make a new client.";
            throw settings.exceptions().create(Reason.SERVER_LOST, message, null);
        }
        devices.recover(address, attempt);
        return connect(attempt);
    }

    /** Whether an attempt has failed for good, with an exception of the API's own. */
    boolean isRefused() {
        return isRefusedForGood;
    }

    /** Whether the server is known to have gone or to refuse this client, or the client has no device left. */
    boolean isFinal(RuntimeException failure) {
        return isRefusedForGood
                || (failure instanceof ConnectionException unanswered
                        && unanswered.reason() == ConnectionException.Reason.NO_LISTENER);
    }

    private RequestWindow connect(CmOptions attempt) throws InterruptedException {
        LocalDevice on = devices.current();
        MemoryRegion memory = scratchOn(on);
        long shown = identity;
        byte[] hello = new Handshake.Hello(clientIdentity, shown, settings.peerTimeout(), credential()).toBytes();
        RequestWindow.Size size = settings.connectionSize();
        try (Undo undo = new Undo()) {
            Dialer.Answer answer =
                    on.dialer.dial(new Dialer.Call(address, hello, attempt, on.worker, size.depth(), wake), undo);
            handshakeNanos = answer.nanos();
            Handshake.Welcome welcome = Handshake.Welcome.parse(answer.welcome())
                    .orElseThrow(() -> rejected("it is no block server", true, null));
            checkServer(welcome, shown);
            return undo.keep(new RequestWindow(answer.link(), welcome, on.worker, memory, size));
        } catch (ConnectionException failure) {
            Handshake.Refusal refusal =
                    Handshake.Refusal.parse(failure.privateData()).orElseThrow(() -> failure);
            throw rejected(refusal.meaning, refusal != Handshake.Refusal.NO_RESOURCES, failure);
        }
    }

    private MemoryRegion scratchOn(LocalDevice on) {
        if (scratch == null || !scratch.domain().equals(on.group.domain())) {
            close();
            try (Undo undo = new Undo()) {
                int bytes = settings.connectionSize().scratchBytes();
                MemoryRegion made =
                        undo.acquire(() -> on.group.domain().allocate(bytes, on.readTargetAccess), Resource::close);
                scratch = undo.keep(on.group.adopt(made));
            }
        }
        return scratch;
    }

    private byte[] credential() {
        return Handshake.checkCredential(settings.credential().get());
    }

    private void checkServer(Handshake.Welcome welcome, long shown) {
        boolean hasTicket = shown != Handshake.NO_TICKET;
        if (fingerprint.isEmpty() && hasTicket && Handshake.fingerprint(shown) != welcome.fingerprint()) {
            isRefusedForGood = true;
            throw foreign("this ticket");
        }
        if (fingerprint.orElse(welcome.fingerprint()) != welcome.fingerprint()
                || (hasTicket && !welcome.reachesExports())) {
            throw rejected("another server has taken its place, at which the old tickets are no good", true, null);
        }
        if (fingerprint.isEmpty()) {
            fingerprint = OptionalLong.of(welcome.fingerprint());
        }
    }

    RuntimeException foreign(Object ticket) {
        String message = "The block server at " + address + " did not make " + ticket
                + ". It is of another server, or of an earlier one at that address.";
        return settings.exceptions().create(Reason.FOREIGN, message, null);
    }

    private RuntimeException rejected(String why, boolean forGood, @Nullable Throwable cause) {
        isRefusedForGood = forGood;
        String message = "Cannot connect to the block server at " + address + ": " + why;
        return settings.exceptions().create(Reason.REJECTED, message, cause);
    }

    /** Its connections must have been closed. */
    @Override
    public void close() {
        if (scratch != null) {
            scratch.close();
            scratch = null;
        }
    }
}
