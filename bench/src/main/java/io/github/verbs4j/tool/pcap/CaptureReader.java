package io.github.verbs4j.tool.pcap;

import io.github.verbs4j.tool.cli.Failure;
import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.FileInputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.zip.GZIPInputStream;

/** Reads a pcap or pcapng file, gzipped or not, in constant memory. Whatever is wrong with it is a {@link Failure}. */
public final class CaptureReader {
    private static final int BUFFER = 1 << 16;
    private static final int GZIP = 0x1f8b;
    private static final int ZSTANDARD = 0x28b52ffd;
    private static final int LZ4 = 0x04224d18;

    /** Takes a file's packets of known link types, in order. A frame is valid until the method returns. */
    public interface Handler {
        /** Returns whether to go on. */
        boolean onFrame(CapturedFrame frame) throws InterruptedException;
    }

    private CaptureReader() {}

    /** Returns what it passed over. It refuses a file in which that is every packet. */
    public static PassedOver read(Path file, Handler handler) throws InterruptedException {
        try (InputStream bytes = new FileInputStream(file.toFile())) {
            BufferedInputStream stream = new BufferedInputStream(bytes, BUFFER);
            if (Input.peek(stream) >>> Short.SIZE == GZIP) {
                stream = new BufferedInputStream(new GZIPInputStream(stream, BUFFER), BUFFER);
            }
            return read(new Input(file, stream), handler);
        } catch (FileNotFoundException e) {
            throw new Failure("Cannot read " + e.getMessage(), e);
        } catch (EOFException e) {
            throw new Failure("'" + file + "' is cut short in its gzip header.", e);
        } catch (IOException e) {
            throw new Failure("Cannot read '" + file + "': " + e.getMessage(), e);
        }
    }

    private static PassedOver read(Input input, Handler handler) throws IOException, InterruptedException {
        try {
            Format format = formatOf(input);
            CapturedFrame frame = new CapturedFrame();
            PassedOver others = new PassedOver();
            for (boolean wanted = true; wanted && format.next(frame); input.packets++) {
                if (frame.hasKnownLink()) {
                    wanted = handler.onFrame(frame);
                } else {
                    others.add(frame.linkType());
                }
            }
            if (others.packets() > 0 && others.packets() == input.packets) {
                throw input.refused("has only packets of " + others.linkTypes() + ". " + PassedOver.KNOWN_LINKS);
            }
            return others;
        } catch (EOFException e) {
            throw input.refused("is cut short after " + input.packets
                    + " packets. To keep those, copy it with 'editcap FILE COPY'.");
        }
    }

    private static Format formatOf(Input input) throws IOException {
        int word = input.peek();
        if (word == Pcapng.SECTION) {
            return new Pcapng(input);
        }
        if (Pcap.startsWith(word)) {
            return new Pcap(input);
        }
        if (word == ZSTANDARD || word == LZ4) {
            throw input.refused("is compressed with " + (word == LZ4 ? "lz4" : "zstd") + ". Unpack it first.");
        }
        throw input.refused(
                input.isAtEnd() ? "is empty." : "is neither pcap nor pcapng. 'tcpdump -w FILE' writes such a file.");
    }
}
