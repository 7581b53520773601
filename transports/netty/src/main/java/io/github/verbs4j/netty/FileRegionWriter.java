package io.github.verbs4j.netty;

import io.github.verbs4j.stream.internal.Stream;
import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelConfig;
import io.netty.channel.DefaultFileRegion;
import io.netty.channel.FileRegion;
import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.WritableByteChannel;
import org.jspecify.annotations.Nullable;

/**
 * Sends file regions to a stream.
 *
 * <p>To a channel that is not its own, the JDK transfers a file 8 KiB at a time, through the heap. So the file of a
 * {@link DefaultFileRegion} is read here instead, which takes the two private fields that Netty's native transports
 * also use. Any other region transfers itself.
 */
final class FileRegionWriter implements WritableByteChannel {
    private static final int SMALLEST_READ = 8 << 10;

    /** As much as a stream takes in one call. */
    private static final int LARGEST_READ = 64 << 10;

    private record Fields(VarHandle file, VarHandle transferred) {}

    /** Null on the module path, unless {@code io.netty.channel} has been opened to this module. */
    private static final @Nullable Fields FIELDS = findFields();

    private static final ClassValue<Boolean> HAS_DEFAULT_TRANSFER = new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
            try {
                return type.getMethod("transferTo", WritableByteChannel.class, long.class)
                        .getDeclaringClass()
                        .equals(DefaultFileRegion.class);
            } catch (NoSuchMethodException impossible) {
                throw new LinkageError(type + " is no file region", impossible);
            }
        }
    };

    private final Stream stream;
    private final ChannelConfig config;

    /** What the stream does not take has to be read again, so this follows what it has lately taken. */
    private int readSize = SMALLEST_READ;

    FileRegionWriter(Stream stream, ChannelConfig config) {
        this.stream = stream;
        this.config = config;
    }

    private static @Nullable Fields findFields() {
        try {
            MethodHandles.Lookup lookup =
                    MethodHandles.privateLookupIn(DefaultFileRegion.class, MethodHandles.lookup());
            return new Fields(
                    lookup.findVarHandle(DefaultFileRegion.class, "file", FileChannel.class),
                    lookup.findVarHandle(DefaultFileRegion.class, "transferred", long.class));
        } catch (ReflectiveOperationException closed) {
            return null;
        }
    }

    /** Appends some of what is left of a region, and returns how much. */
    long append(FileRegion region) throws IOException {
        if ((stream.poll() & Stream.WRITABLE) == 0) {
            return 0;
        }
        return FIELDS != null && HAS_DEFAULT_TRANSFER.get(region.getClass()) && region.refCnt() > 0
                ? copy((DefaultFileRegion) region, FIELDS)
                : region.transferTo(this, region.transferred());
    }

    private int copy(DefaultFileRegion region, Fields fields) throws IOException {
        region.open();
        FileChannel file = (FileChannel) fields.file.get(region);
        long done = region.transferred();
        int size = (int) Math.min(readSize, region.count() - done);
        ByteBuf buffer = config.getAllocator().ioBuffer(size);
        try {
            ByteBuffer bytes = buffer.nioBuffer(0, size);
            int start = bytes.position();
            if (file.read(bytes, region.position() + done) < 0) {
                throw new IOException("A file region ends at byte " + (region.position() + region.count())
                        + ", but its file has only " + file.size());
            }
            int taken = stream.append(bytes.flip().position(start));
            readSize = Math.clamp(bytes.hasRemaining() ? readSize / 2 : 2L * readSize, SMALLEST_READ, LARGEST_READ);
            fields.transferred.set(region, done + taken);
            return taken;
        } finally {
            buffer.release();
        }
    }

    @Override
    public int write(ByteBuffer bytes) throws IOException {
        return stream.append(bytes);
    }

    @Override
    public boolean isOpen() {
        return true;
    }

    /** The stream is the channel's to close, not a file region's. */
    @Override
    public void close() {}
}
