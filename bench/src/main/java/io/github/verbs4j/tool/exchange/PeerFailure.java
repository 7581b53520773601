package io.github.verbs4j.tool.exchange;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.github.verbs4j.tool.cli.Failure;
import java.time.Duration;

/** The other end has gone, is silent, or is not running the same test. */
public final class PeerFailure extends Failure {
    private static final long serialVersionUID = 1;
    private static final String ADVICE = "Check that both ends run the same test with the same flags";

    public PeerFailure(String message) {
        super(message);
    }

    public static PeerFailure gone() {
        return new PeerFailure(
                "The peer closed the connection before the test ended. " + ADVICE + ", and see what the peer printed.");
    }

    public static PeerFailure silent(Duration patience) {
        return new PeerFailure(
                "The peer sent nothing for " + patience.toSeconds() + " s. " + ADVICE + ", or raise --timeout.");
    }

    static PeerFailure unexpected(String wanted, String got) {
        return new PeerFailure("The peer sent " + got + " in place of " + wanted + ". " + ADVICE + ".");
    }

    /** Makes a peer's bytes safe for a terminal. */
    static String quote(byte[] bytes) {
        String text = new String(bytes, US_ASCII).replaceFirst("\0+\\z", "");
        return "'" + text.replaceAll("[^ -~]", "?") + "'";
    }
}
