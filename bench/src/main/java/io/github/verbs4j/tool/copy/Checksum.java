package io.github.verbs4j.tool.copy;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;

/** A file's SHA-256. */
final class Checksum {
    static final int BYTES = 32;

    private static final int STEP = 256 << 10;

    /** Called before each read. */
    interface Listener {
        void onStep() throws IOException;
    }

    private Checksum() {}

    /** Of the first {@code size} bytes, or of fewer if the file has shrunk. */
    static byte[] of(FileChannel file, long size, Listener listener) throws IOException {
        MessageDigest digest = newDigest();
        ByteBuffer buffer = ByteBuffer.allocate(STEP);
        for (long at = 0; at < size; at += buffer.limit()) {
            listener.onStep();
            if (file.read(buffer.clear().limit((int) Math.min(STEP, size - at)), at) < 0) {
                break;
            }
            digest.update(buffer.flip());
        }
        return digest.digest();
    }

    static MessageDigest newDigest() {
        try {
            return MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException impossible) {
            throw new AssertionError(impossible);
        }
    }
}
