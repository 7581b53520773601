package io.github.verbs4j.internal.path;

/**
 * Writes a run of requests that differ only in their ranges and immediate data. This one passes each to its
 * {@link RequestWriter}. A data path can extend it, to work out once what they have in common. It is used under its
 * queue's guard, and while a run lasts nothing else is written to that queue.
 */
public class Stencil {
    /** As {@link Requests#HEADER}, with no immediate data. */
    public final long header;

    public final long remoteKey;

    /** The position in the ledger at which the run ends. Whoever writes anything else sets it to 0. */
    public long end;

    /** The lengths that the run takes are from this to {@link #moreLength} above it. */
    protected int leastLength;

    protected int moreLength = Integer.MAX_VALUE;

    /** A request's id without its ticket. */
    protected long tagAndKind;

    private final RequestWriter writer;

    public Stencil(RequestWriter writer, long header, long remoteKey) {
        this.writer = writer;
        this.header = header;
        this.remoteKey = remoteKey;
    }

    public final boolean takes(long position, int length) {
        return position < end && Integer.compareUnsigned(length - leastLength, moreLength) <= 0;
    }

    /**
     * Starts a run with a request of this length. If it then does not {@linkplain #takes take} that, the writer must.
     */
    public void begin(long position, int tag, int length) {
        tagAndKind = Requests.sendId(RequestId.of(0, tag), header);
        end = Long.MAX_VALUE;
    }

    /**
     * Writes the run's next request. {@code immediate} is as on the wire. After an {@link Error} it has written none.
     */
    public void write(long position, long address, long range, long remoteAddress, int immediate) {
        long whole = header | Requests.pair(immediate, 0);
        writer.write(idAt(position), whole, address, range, remoteAddress, remoteKey);
    }

    /**
     * The same for {@code count} requests whose ranges follow one another. After an {@link Error} it has written none.
     */
    public void writeConsecutive(long position, long address, long range, long remoteAddress, int count) {
        writer.writeConsecutive(idAt(position), header, address, range, remoteAddress, remoteKey, count);
    }

    /** Tells the writer that the run has come up to {@code position}. It can be repeated. */
    public void catchUp(long position) {}

    protected final long idAt(long position) {
        return (position << Integer.SIZE) | tagAndKind;
    }
}
