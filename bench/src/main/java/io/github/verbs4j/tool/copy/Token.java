package io.github.verbs4j.tool.copy;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.verbs4j.tool.cli.Failure;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The secret for which {@code serve} gives out private files. It is never sent, so a false server cannot learn it. */
final class Token {
    static final String RECIPE = "(umask 077; head -c 24 /dev/urandom | base64 >FILE)";

    private static final int LONGEST_FILE = 4096;

    /** An editor may add a byte order mark, and white space. */
    private static final Pattern FORM = Pattern.compile("\ufeff?\\s*(\\p{Graph}{16,})\\s*");

    private final byte[] secret;

    private Token(String text) {
        secret = text.getBytes(US_ASCII);
    }

    static Token read(Path file) {
        try (InputStream stream = new FileInputStream(file.toFile())) {
            Matcher text = FORM.matcher(new String(stream.readNBytes(LONGEST_FILE), UTF_8));
            if (stream.read() >= 0 || !text.matches()) {
                throw new Failure("'" + file + "' is no token, which is one word of 16 to 4,000 ASCII characters. '"
                        + RECIPE + "' makes one.");
            }
            return new Token(text.group(1));
        } catch (IOException e) {
            throw new Failure("Cannot read the token: " + e.getMessage(), e);
        }
    }

    /** What only a holder of the token can answer to a server's random bytes. */
    byte[] proofFor(byte[] challenge) {
        MessageDigest digest = Checksum.newDigest();
        digest.update(challenge);
        return digest.digest(secret);
    }
}
