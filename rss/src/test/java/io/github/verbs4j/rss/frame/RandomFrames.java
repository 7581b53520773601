package io.github.verbs4j.rss.frame;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Random;

/** Well-formed frames of every shape that a view knows: tags, options, extension headers, fragments and padding. */
final class RandomFrames {
    private static final int TCP = 6;
    private static final int UDP = 17;
    private static final int EXPERIMENTAL = 253;
    private static final int FRAGMENT = 44;
    private static final int AUTHENTICATION = 51;

    private final Random random;

    RandomFrames(Random random) {
        this.random = random;
    }

    byte[] next() {
        ByteBuffer frame = ByteBuffer.allocate(1024).put(bytes(12));
        for (int tags = random.nextInt(3); tags > 0; tags--) {
            frame.putChar((char) 0x8100).putChar((char) random.nextInt());
        }
        int protocol = new int[] {TCP, UDP, UDP, EXPERIMENTAL}[random.nextInt(4)];
        switch (random.nextInt(9)) {
            case 0 -> frame.putChar((char) 0x88b5).put(bytes(46));
            case 1, 2, 3, 4 -> ipv4(frame, protocol);
            default -> ipv6(frame, protocol);
        }
        return Arrays.copyOf(frame.array(), frame.position() + (random.nextInt(4) == 0 ? random.nextInt(12) : 0));
    }

    private void ipv4(ByteBuffer frame, int protocol) {
        byte[] segment = segment(protocol);
        int words = 5 + (random.nextInt(4) == 0 ? random.nextInt(11) : 0);
        frame.putChar((char) 0x0800)
                .putChar((char) (0x4000 | words << 8))
                .putChar((char) (4 * words + segment.length))
                .putChar((char) random.nextInt())
                .putChar((char) new int[] {0, 0, 0, 0x4000, 0x4000, 0x2000, 0x0010}[random.nextInt(7)])
                .putInt(64 << 24 | protocol << 16)
                .put(bytes(8))
                .put(noOperations(4 * (words - 5)))
                .put(segment);
    }

    private void ipv6(ByteBuffer frame, int protocol) {
        byte[] rest = segment(protocol);
        int next = protocol;
        for (int type : new int[] {AUTHENTICATION, FRAGMENT, 60, 43, 0}) {
            if (random.nextInt(6) == 0) {
                ByteArrayOutputStream longer = new ByteArrayOutputStream();
                longer.writeBytes(extension(type, next));
                longer.writeBytes(rest);
                rest = longer.toByteArray();
                next = type;
            }
        }
        frame.putChar((char) 0x86dd)
                .putInt(6 << 28)
                .putChar((char) rest.length)
                .putChar((char) (next << 8 | 64))
                .put(bytes(32))
                .put(rest);
    }

    private byte[] extension(int type, int next) {
        int size = type == FRAGMENT ? 8 : 16 + 8 * random.nextInt(3);
        ByteBuffer header = ByteBuffer.allocate(size).put((byte) next);
        return switch (type) {
            case FRAGMENT ->
                header.putChar(2, (char) new int[] {0, 1, 64}[random.nextInt(3)])
                        .array();
            case AUTHENTICATION -> header.put((byte) (size / 4 - 2)).array();
            case 43 ->
                header.put((byte) (size / 8 - 1)).put((byte) EXPERIMENTAL).array();
            default -> header.put((byte) (size / 8 - 1)).array();
        };
    }

    /** The ports are ones that tshark knows no protocol for, so that it finds no headers in the payload. */
    private byte[] segment(int protocol) {
        byte[] payload = new byte[random.nextInt(40)];
        int header = protocol == TCP ? 20 + 4 * random.nextInt(11) : 8;
        ByteBuffer segment = ByteBuffer.allocate(header + payload.length)
                .putChar((char) random.nextInt(61_000, 61_400))
                .putChar((char) random.nextInt(61_000, 61_400));
        if (protocol == TCP) {
            segment.putLong(random.nextLong())
                    .putInt(header / 4 << 28 | 0x100400)
                    .putInt(0)
                    .put(noOperations(header - 20));
        } else {
            segment.putChar((char) segment.capacity()).putChar((char) 1);
        }
        Arrays.fill(payload, (byte) random.nextInt(0x70, 0x7f));
        return segment.put(payload).array();
    }

    private static byte[] noOperations(int count) {
        byte[] options = new byte[count];
        Arrays.fill(options, (byte) 1);
        return options;
    }

    private byte[] bytes(int count) {
        byte[] bytes = new byte[count];
        random.nextBytes(bytes);
        return bytes;
    }
}
