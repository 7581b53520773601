package io.github.verbs4j.tool.rss;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.Port;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.RawPacketQueuePair;
import io.github.verbs4j.flow.MacAddress;
import io.github.verbs4j.tool.cli.Failure;
import io.github.verbs4j.tool.pcap.CaptureReader;
import io.github.verbs4j.tool.pcap.CapturedFrame;
import java.io.PrintWriter;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;

/** Sends the frames of a capture, in order. Only their Ethernet addresses are changed. */
final class Replay implements Source {
    /**
     * The source of what is replayed to {@code rss_bw}'s own receiver, which so takes nothing of the host's. It is
     * locally administered.
     */
    static final MacAddress MARK = MacAddress.parse("02:76:34:6a:00:01");

    /** Ethernet pads a frame to this. */
    private static final int SHORTEST = 60;

    private static final int MAC_BYTES = 6;

    /** A capture that has been read to its end, and the longest of its frames that the link can carry. */
    record Survey(Path file, int longest) {}

    private final Survey survey;
    private final RawPacketQueuePair pair;
    private final MemoryRegion frames;
    private final byte[] destination;
    private final byte[] source;
    private final boolean marked;
    private long sent;

    /** Unless {@code marked}, frames come from the port's own address, and multicast keeps its destination. */
    Replay(ProtectionDomain domain, Port port, Survey survey, MacAddress to, boolean marked) {
        this.survey = survey;
        this.marked = marked;
        pair = Source.frameSender(domain, port);
        frames = domain.allocate((long) IN_FLIGHT * survey.longest());
        destination = to.toBytes();
        source = (marked ? MARK : EthernetPort.macOf(port)).toBytes();
    }

    /** Reads the whole file, so that nothing of a broken one is sent, and warns of what cannot be sent as it was. */
    static Survey survey(Path file, int limit, PrintWriter warnings) throws InterruptedException {
        if (Files.exists(file) && !Files.isRegularFile(file) && !Files.isDirectory(file)) {
            throw new Failure("'" + file + "' is a pipe or a device, and a replay reads it twice. Save it to a file.");
        }
        var tally = new CaptureReader.Handler() {
            int longest;
            long tooLong;
            long cut;

            @Override
            public boolean onFrame(CapturedFrame frame) {
                if (lengthOf(frame) > limit) {
                    tooLong++;
                } else {
                    longest = Math.max(longest, (int) lengthOf(frame));
                    cut += frame.missing() > 0 ? 1 : 0;
                }
                return true;
            }
        };
        CaptureReader.read(file, tally).warning().ifPresent(text -> warnings.println("verbs4j: warning: " + text));
        if (tally.longest == 0) {
            throw new Failure(
                    "'" + file + "' has no packets" + (tally.tooLong > 0 ? " that the link can carry." : "."));
        }
        if (tally.tooLong > 0) {
            warnings.println("verbs4j: warning: " + tally.tooLong + " packets are left out, since they are over "
                    + limit + " bytes. A host's offloads join packets before tcpdump sees them.");
        }
        if (tally.cut > 0) {
            warnings.println("verbs4j: warning: the capture cut " + tally.cut + " packets short. Zeros fill them up.");
        }
        return new Survey(file, tally.longest);
    }

    private static long lengthOf(CapturedFrame frame) {
        return Math.max(SHORTEST, frame.length() + frame.missing());
    }

    /** Sends the file once if {@code time} is zero, and otherwise over and over. */
    @Override
    public long send(Duration time, Pace pace) throws InterruptedException {
        long end = System.nanoTime() + time.toNanos();
        do {
            CaptureReader.read(survey.file(), frame -> {
                if (lengthOf(frame) <= survey.longest()) {
                    post(frame, pace);
                }
                return time.isZero() || end - System.nanoTime() > 0;
            });
        } while (end - System.nanoTime() > 0);
        Source.awaitSends(pair.sendCompletions(), (int) (sent % IN_FLIGHT));
        return sent;
    }

    private void post(CapturedFrame frame, Pace pace) throws InterruptedException {
        MemorySegment memory = frames.segment();
        long start = sent % IN_FLIGHT * survey.longest();
        int length = (int) lengthOf(frame);
        MemorySegment.copy(frame.memory(), frame.offset(), memory, start, frame.length());
        memory.asSlice(start + frame.length(), length - frame.length()).fill((byte) 0);
        boolean multicast = (memory.get(JAVA_BYTE, start) & 1) != 0;
        if (marked || !multicast) {
            MemorySegment.copy(destination, 0, memory, JAVA_BYTE, start, MAC_BYTES);
        }
        MemorySegment.copy(source, 0, memory, JAVA_BYTE, start + MAC_BYTES, MAC_BYTES);
        pair.send(sent, frames, start, length);
        if (++sent % IN_FLIGHT == 0) {
            Source.awaitSends(pair.sendCompletions(), IN_FLIGHT);
            pace.after(sent);
        }
    }
}
