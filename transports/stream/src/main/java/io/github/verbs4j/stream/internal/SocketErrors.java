package io.github.verbs4j.stream.internal;

import io.github.verbs4j.CompletionStatus;
import io.github.verbs4j.RequestFailedException;
import io.github.verbs4j.cm.ConnectionException;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.internal.support.Errno;
import java.io.IOException;
import java.net.BindException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.NoRouteToHostException;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.net.UnknownHostException;

/** Turns the failures of verbs into those that a TCP socket would give, with the cause in the message. */
final class SocketErrors {
    private SocketErrors() {}

    static SocketException ofStream(Exception cause) {
        if (cause instanceof SocketException reset) {
            return new SocketException(reset.getMessage());
        }
        boolean unanswered =
                cause instanceof RequestFailedException request && request.status() == CompletionStatus.RETRY_EXCEEDED;
        return new SocketException(
                (unanswered ? "Connection timed out: " : "Connection reset: ") + explain(cause), cause);
    }

    static IOException ofConnecting(InetSocketAddress peer, Exception cause) {
        if (cause instanceof SocketException worded) {
            return worded;
        }
        String detail = explain(cause);
        if (cause instanceof ConnectionException failure) {
            // Resolving the peer's address is also what binds the source.
            if (failure.errno() == Errno.EADDRINUSE.value()) {
                return because(cause, new BindException("Address already in use: connect from another local port"));
            }
            return because(
                    cause,
                    switch (failure.reason()) {
                        case NO_LISTENER, REJECTED -> new ConnectException("Connection refused: " + detail);
                        case ADDRESS_UNRESOLVED, ROUTE_UNRESOLVED ->
                            new NoRouteToHostException("No route to host: " + detail);
                        case TIMED_OUT -> new SocketTimeoutException("Connect timed out: " + detail);
                        case ABORTED -> new ConnectException("Connection reset: " + detail);
                    });
        }
        return isAboutAddress(cause)
                ? because(cause, new BindException(detail))
                : new SocketException("Cannot connect to " + peer + ": " + detail, cause);
    }

    static IOException ofListening(VerbsException cause) {
        return isAboutAddress(cause)
                ? because(cause, new BindException(cause.getMessage()))
                : new SocketException(explain(cause), cause);
    }

    /**
     * The message of a failure of verbs, or other words where its advice is for those who hold contexts and regions.
     */
    static String explain(Throwable cause) {
        String message = String.valueOf(cause.getMessage());
        if (cause instanceof RequestFailedException) {
            return message;
        }
        if (cause instanceof ResourceClosedException
                || (cause instanceof VerbsException failure && failure.errno() == Errno.EIO.value())) {
            return "the RDMA device has failed or been removed. Connect again once it is back.";
        }
        if (cause instanceof VerbsException && message.contains("would pass the locked-memory limit")) {
            return "the locked-memory limit" + LockedMemory.describeLimit() + " leaves no room for another connection."
                    + " Raise it with `ulimit -l`, or LimitMEMLOCK= in the systemd unit.";
        }
        return message;
    }

    private static boolean isAboutAddress(Exception cause) {
        return cause instanceof VerbsException failure && failure.verb().equals("rdma_bind_addr");
    }

    static void requireResolved(InetSocketAddress address) throws UnknownHostException {
        if (address.isUnresolved()) {
            throw new UnknownHostException(address.getHostString());
        }
    }

    private static IOException because(Exception cause, IOException failure) {
        failure.initCause(cause);
        return failure;
    }
}
