package io.github.verbs4j.tool.pcap;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.verbs4j.tool.cli.Failure;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.OptionalLong;

/**
 * Writes Ethernet frames as pcapng, with times in nanoseconds, in constant memory. It writes whole blocks, and after a
 * write that fails cuts the file back to its last whole block, so the file is valid whenever it ends.
 */
public final class CaptureWriter implements AutoCloseable {
    /** In place of a file: standard output. */
    public static final Path STANDARD_OUTPUT = Path.of("-");

    private static final int BUFFER = 1 << 20;

    /** More than any block takes beside a frame. */
    private static final int BLOCK_OVERHEAD = 512;

    // Options. Their numbers depend on the kind of block.
    private static final int COMMENT = 1;
    private static final int APPLICATION = 4;
    private static final int INTERFACE_NAME = 2;
    private static final int INTERFACE_DESCRIPTION = 3;
    private static final int TIME_RESOLUTION = 9;
    private static final int QUEUE = 6;
    private static final int DROPPED = 5;
    private static final int DELIVERED = 8;

    private static final byte NANOSECONDS = 9;

    private final Path file;
    private final FileOutputStream stream;
    private final ByteBuffer buffer = ByteBuffer.allocate(BUFFER).order(ByteOrder.LITTLE_ENDIAN);
    private int blockStart;
    private long size;
    private long packets;

    public CaptureWriter(Path file, String application, String interfaceName, String description) {
        this.file = file;
        try {
            stream = file.equals(STANDARD_OUTPUT)
                    ? new FileOutputStream(FileDescriptor.out)
                    : new FileOutputStream(file.toFile());
        } catch (IOException e) {
            throw new Failure("Cannot write " + e.getMessage(), e);
        }
        begin(Pcapng.SECTION, 0).putInt(Pcapng.BYTE_ORDER_MARK).putInt(1).putLong(-1);
        option(APPLICATION, application.getBytes(UTF_8));
        end();
        begin(Pcapng.INTERFACE, 0).putInt(CapturedFrame.ETHERNET).putInt(CapturedFrame.MAX_LENGTH);
        option(INTERFACE_NAME, interfaceName.getBytes(UTF_8));
        option(INTERFACE_DESCRIPTION, description.getBytes(UTF_8));
        option(TIME_RESOLUTION, new byte[] {NANOSECONDS});
        end();
    }

    /** Adds a frame that arrived at {@code nanos} since 1970. It allocates nothing. */
    public void packet(long nanos, int queue, MemorySegment memory, long offset, int length) {
        begin(Pcapng.ENHANCED_PACKET, length);
        putInterfaceAndTime(nanos).putInt(length).putInt(length);
        MemorySegment.copy(memory, JAVA_BYTE, offset, buffer.array(), buffer.position(), length);
        buffer.position(buffer.position() + length);
        pad();
        buffer.putChar((char) QUEUE).putChar((char) Integer.BYTES).putInt(queue);
        end();
        packets++;
    }

    /** Adds the counts so far. One that is not known is left out, and a comment says so. */
    public void statistics(long nanos, OptionalLong dropped) {
        begin(Pcapng.STATISTICS, 0);
        putInterfaceAndTime(nanos);
        buffer.putChar((char) DELIVERED).putChar((char) Long.BYTES).putLong(packets);
        if (dropped.isPresent()) {
            buffer.putChar((char) DROPPED).putChar((char) Long.BYTES).putLong(dropped.getAsLong());
        } else {
            option(COMMENT, "An unknown number of packets were dropped".getBytes(UTF_8));
        }
        end();
    }

    /** How many packets it has been given, less those that a failed write lost. */
    public long packets() {
        return packets;
    }

    private ByteBuffer putInterfaceAndTime(long nanos) {
        return buffer.putInt(0).putInt((int) (nanos >>> Integer.SIZE)).putInt((int) nanos);
    }

    private ByteBuffer begin(int type, int frameLength) {
        if (buffer.remaining() < BLOCK_OVERHEAD + frameLength) {
            flush();
        }
        blockStart = buffer.position();
        return buffer.putInt(type).putInt(0);
    }

    private void option(int code, byte[] value) {
        buffer.putChar((char) code).putChar((char) value.length).put(value);
        pad();
    }

    private void pad() {
        while (buffer.position() % Integer.BYTES != 0) {
            buffer.put((byte) 0);
        }
    }

    private void end() {
        // The end of the options.
        buffer.putInt(0);
        int length = buffer.position() + Integer.BYTES - blockStart;
        buffer.putInt(length).putInt(blockStart + Integer.BYTES, length);
    }

    /** Writes what it holds. */
    public void flush() {
        try {
            stream.write(buffer.array(), 0, buffer.position());
            size += buffer.position();
        } catch (IOException e) {
            throw cutBack(e);
        } finally {
            buffer.clear();
        }
    }

    private Failure cutBack(IOException cause) {
        String complaint = "Cannot write '" + file + "': " + cause.getMessage() + ".";
        if (file.equals(STANDARD_OUTPUT) || !Files.isRegularFile(file)) {
            return new Failure(complaint, cause);
        }
        try (RandomAccessFile partial = new RandomAccessFile(file.toFile(), "rw")) {
            long written = partial.length() - size;
            for (int start = 0; start < buffer.position(); ) {
                int length = buffer.getInt(start + Integer.BYTES);
                if (start + length <= written) {
                    size += length;
                } else if (buffer.getInt(start) == Pcapng.ENHANCED_PACKET) {
                    packets--;
                }
                start += length;
            }
            partial.setLength(size);
        } catch (IOException e) {
            return new Failure(complaint + " It could not be cut back to a whole packet: " + e.getMessage(), cause);
        }
        return new Failure(complaint + (size == 0 ? "" : " It is valid, and has " + packets + " packets."), cause);
    }

    @Override
    public void close() {
        try (stream) {
            flush();
        } catch (IOException e) {
            throw new Failure("Cannot write '" + file + "': " + e.getMessage(), e);
        }
    }
}
