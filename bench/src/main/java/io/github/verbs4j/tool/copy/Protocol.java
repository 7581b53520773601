package io.github.verbs4j.tool.copy;

import io.github.verbs4j.stream.RdmaChannel;
import io.github.verbs4j.tool.cli.Failure;
import java.io.ByteArrayOutputStream;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.DataOutputStream;
import java.io.IOException;

/**
 * What {@code fetch} and {@code serve} say over their stream, in the forms of {@link DataOutput}.
 *
 * <table>
 *   <caption>Requests and their answers</caption>
 *   <tr><td>{@link #NAME}<td>A challenge
 *   <tr><td>The file's name, whether a proof of the token follows, and that<td>An {@link Offer}
 *   <tr><td>An offset within the file<td>A ticket for some bytes from there on, good until the next request
 *   <tr><td>The file's size<td>Its checksum, which ends the exchange
 * </table>
 *
 * <p>Each answer starts with a text: {@link #GRANTED}, {@link #BUSY}, {@link #WORKING}, or the reason for a refusal.
 *
 * <p>The server reads the file for its checksum only after the client has read all of it. If the two readings agree,
 * the file held those bytes at the moment between them. Its time of modification could not show that, since writes
 * through a mapping need not change it.
 */
final class Protocol {
    static final int DEFAULT_PORT = 18516;
    static final String NAME = "verbs4j-fetch/2";

    static final String GRANTED = "";

    /** The client should connect again a little later. */
    static final String BUSY = "It is busy.";

    /** The answer is still to come. */
    static final String WORKING = "It is working.";

    /** The size of a challenge, a proof and a credential. */
    static final int SECRET_BYTES = 32;

    /** Linux's limit on a path. */
    static final int LONGEST_NAME = 4096;

    /** What shows without reading a file that it has changed. */
    record Version(long size, long modifiedNanos) {}

    /** A file, and the block server that exports it to the one client that has the credential. */
    @SuppressWarnings("ArrayRecordComponent")
    record Offer(Version version, int mode, int port, byte[] credential) implements Message {
        static Offer readFrom(DataInput in) throws IOException {
            long size = in.readLong();
            if (size < 0) {
                throw new Failure("The server gave a size of " + size + " bytes. Is it `verbs4j serve`?");
            }
            return new Offer(
                    new Version(size, in.readLong()),
                    in.readUnsignedShort(),
                    in.readUnsignedShort(),
                    readBytes(in, SECRET_BYTES));
        }

        @Override
        public void writeTo(DataOutput out) throws IOException {
            out.writeLong(version.size());
            out.writeLong(version.modifiedNanos());
            out.writeShort(mode);
            out.writeShort(port);
            out.write(credential);
        }
    }

    interface Message {
        void writeTo(DataOutput out) throws IOException;
    }

    private Protocol() {}

    /** In one write, so that the peer wakes once. */
    static void send(RdmaChannel peer, Message message) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        message.writeTo(new DataOutputStream(bytes));
        bytes.writeTo(peer.outputStream());
    }

    static byte[] readBytes(DataInput in, int count) throws IOException {
        byte[] bytes = new byte[count];
        in.readFully(bytes);
        return bytes;
    }

    static String changed(String name) {
        return "'" + name + "' changed while it was copied. Fetch it when nothing writes to it.";
    }

    /** A peer's text must not steer the terminal. */
    static String printable(String text) {
        return text.replaceAll("\\p{Cc}", "?");
    }
}
