package io.github.verbs4j.tool.copy;

import io.github.verbs4j.blocks.Ticket;
import io.github.verbs4j.stream.RdmaChannel;
import io.github.verbs4j.tool.cli.Failure;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;

/**
 * How {@code fetch} asks {@code serve} for a file, over a stream. The client sends the protocol's name and the file's.
 * The server answers with an empty text, the port of its block server and a ticket, and later with the file's SHA-256;
 * or else with a text that says why not. Texts are in the form of {@link DataOutputStream#writeUTF}. The ticket is good
 * until the stream closes.
 */
record Offer(int port, Ticket ticket) {
    static final int DEFAULT_PORT = 18516;
    static final int DIGEST_BYTES = 32;

    /** Linux's limit on a path. */
    static final int LONGEST_NAME = 4096;

    private static final String PROTOCOL = "verbs4j-fetch/1";
    private static final int DIGEST_STEP = 1 << 20;

    /** @throws Failure with the server's reason, if it refuses */
    static Offer ask(RdmaChannel server, String name) throws IOException {
        DataOutputStream request = new DataOutputStream(server.outputStream());
        request.writeUTF(PROTOCOL);
        request.writeUTF(name);
        DataInputStream answer = new DataInputStream(server.inputStream());
        String refusal = answer.readUTF();
        if (!refusal.isEmpty()) {
            throw new Failure("The server says: " + printable(refusal));
        }
        return new Offer(answer.readUnsignedShort(), Ticket.fromBytes(answer.readNBytes(Ticket.BYTES)));
    }

    static String readName(RdmaChannel client) throws IOException {
        DataInputStream request = new DataInputStream(client.inputStream());
        if (!request.readUTF().equals(PROTOCOL)) {
            throw new Failure("This server speaks " + PROTOCOL + ".");
        }
        String name = request.readUTF();
        if (name.length() > LONGEST_NAME) {
            throw new Failure("A name has at most " + LONGEST_NAME + " characters.");
        }
        return name;
    }

    static void refuse(RdmaChannel client, String reason) throws IOException {
        new DataOutputStream(client.outputStream()).writeUTF(reason);
    }

    void send(RdmaChannel client) throws IOException {
        DataOutputStream answer = new DataOutputStream(client.outputStream());
        answer.writeUTF("");
        answer.writeShort(port);
        answer.write(ticket.toBytes());
    }

    /** Of the first {@code size} bytes, or of fewer if the file has shrunk. */
    static byte[] digest(FileChannel file, long size) throws IOException {
        MessageDigest digest;
        try {
            digest = MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException impossible) {
            throw new AssertionError(impossible);
        }
        ByteBuffer buffer = ByteBuffer.allocate(DIGEST_STEP);
        for (long at = 0; at < size; at += buffer.limit()) {
            if (file.read(buffer.clear().limit((int) Math.min(DIGEST_STEP, size - at)), at) < 0) {
                break;
            }
            digest.update(buffer.flip());
        }
        return digest.digest();
    }

    /** A peer's text must not steer the terminal. */
    static String printable(String text) {
        return text.replaceAll("\\p{Cc}", "?");
    }
}
