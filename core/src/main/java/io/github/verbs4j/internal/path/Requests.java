package io.github.verbs4j.internal.path;

/**
 * Checked requests that wait to be posted, as every {@link RequestWriter} reads them: a few words each, on the heap.
 * The constants are the places of a request's words.
 */
public class Requests {
    public static final int RECEIVE_WORDS = 4;
    public static final int SEND_WORDS = 8;
    public static final int SRD_WORDS = 9;

    public static final int CALLERS_ID = 0;

    /** Of the first scatter entry. */
    public static final int ADDRESS = 1;

    /** The first scatter entry's length, and below it its key. With a length of 0 the request has no entry. */
    public static final int RANGE = 2;

    /** For a receive of a shared queue or of SRD, its {@link RequestId}. */
    public static final int OWN_ID = 3;

    /**
     * For a send: in the upper half its immediate data as on the wire, the key to invalidate, or a flush's placement;
     * in the second byte its {@code send_flags}; and in the first its {@link RequestId#KIND}.
     */
    public static final int HEADER = 3;

    /**
     * The peer's address. For a datagram, the {@code ibv_ah}; for a bind, the {@code ibv_mw}; for a segmented send, its
     * header.
     */
    public static final int REMOTE_ADDRESS = 4;

    /**
     * The peer's key. For a datagram, its Q_Key and below that its number; for a bind, the new key and the rights; for
     * a segmented send, the sizes of a segment and of its header.
     */
    public static final int REMOTE_KEY = 5;

    /**
     * What an atomic adds, compares with or writes. For a bind or a flush, the length; for a write or read, the room at
     * the peer.
     */
    public static final int OPERAND = 6;

    /** What a compare-and-swap stores. For a bind, the {@code ibv_mr}. */
    public static final int SWAP = 7;

    /** On SRD every request names a queue pair: its Q_Key, and below that its number. */
    public static final int SRD_RECIPIENT = 6;

    /** On SRD, the {@code ibv_ah}. */
    public static final int SRD_ADDRESS_HANDLE = 7;

    /** On SRD, the {@link RequestId}. */
    public static final int SRD_ID = 8;

    /** Where the {@code send_flags} start in a {@link #HEADER}. */
    public static final int FLAGS_SHIFT = 8;

    // The send_flags.
    public static final int FENCE = 1;
    public static final int SIGNALED = 2;
    public static final int SOLICITED = 4;
    public static final int INLINE = 8;
    public static final int CHECKSUMS = 16;

    public final long[] words;
    public int count;

    /** On XRC, the number of the peer's shared receive queue that all these requests are for. */
    public int sharedQueue;

    /** Whether any request has more than one scatter entry. */
    public boolean scattered;

    /** For each request, the address and the range of each scatter entry after its first. */
    protected final long[] extraEntries;

    /** How many of those each request has, while {@link #scattered}. */
    protected final int[] extraCounts;

    private final int extrasEach;

    protected Requests(int capacity, int wordsEach, int scatter) {
        words = new long[capacity * wordsEach];
        extrasEach = scatter - 1;
        extraEntries = new long[2 * capacity * extrasEach];
        extraCounts = new int[extrasEach == 0 ? 0 : capacity];
    }

    /** The id of a send with this header. {@code ticketAndTag} is what its ledger gave it. */
    public static long sendId(long ticketAndTag, long header) {
        return ticketAndTag | (header & RequestId.KIND);
    }

    public static int flags(long header) {
        return ((int) header >>> FLAGS_SHIFT) & 0xff;
    }

    /** Asks the device for a completion, which the caller will still not see unless the request fails. */
    public static long withSignal(long header) {
        return header | (SIGNALED << FLAGS_SHIFT);
    }

    public static boolean isInline(long header) {
        return (flags(header) & INLINE) != 0;
    }

    /** Two numbers as one word. */
    public static long pair(int upper, int lower) {
        return ((long) upper << Integer.SIZE) | Integer.toUnsignedLong(lower);
    }

    public static int upper(long word) {
        return (int) (word >>> Integer.SIZE);
    }

    /** How many scatter entries a request has after its first. */
    public final int extraCount(int request) {
        return scattered ? extraCounts[request] : 0;
    }

    public final long extraAddress(int request, int extra) {
        return extraEntries[extraPlace(request, extra)];
    }

    /** As {@link #RANGE}. */
    public final long extraRange(int request, int extra) {
        return extraEntries[extraPlace(request, extra) + 1];
    }

    protected final int extraPlace(int request, int extra) {
        return 2 * (request * extrasEach + extra);
    }
}
