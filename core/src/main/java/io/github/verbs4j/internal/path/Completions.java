package io.github.verbs4j.internal.path;

/**
 * Completions as every {@link CompletionSource} gives them: a few words each, on the heap. The first six are laid out
 * as {@code struct ibv_wc}, so that the verbs path only copies. The constants are the places of a completion's words.
 */
public class Completions {
    /** The {@link RequestId}. */
    public static final int ID = 0;

    /** The {@code ibv_wc_opcode}, and below it the {@code ibv_wc_status}. */
    public static final int STATUS = 1;

    /** The byte count, and below it the vendor's error. */
    public static final int BYTES = 2;

    /** The local queue pair's number, and below it the immediate data as on the wire, or the invalidated key. */
    public static final int IMMEDIATE = 3;

    /** The {@code ibv_wc_flags}, and below them the sender's queue pair. */
    public static final int FLAGS = 4;

    /**
     * From the bottom: the P_Key's index and the sender's LID, of 16 bits each; the service level and the destination's
     * path bits, of 8.
     */
    public static final int SOURCE = 5;

    /** Left for the ledger to fill in. */
    public static final int CALLERS_ID = 6;

    // The optional fields, which only an extended queue has.
    public static final int TIMESTAMP = 7;
    public static final int WALL_CLOCK = 8;
    public static final int VLAN = 9;
    public static final int FLOW_TAG = 10;

    public static final int PLAIN_WORDS = TIMESTAMP;
    public static final int EXTENDED_WORDS = FLOW_TAG + 1;

    // The values of ibv_wc_status that the engine itself tests or gives.
    public static final int SUCCESS = 0;
    public static final int FLUSHED = 5;

    public final long[] words;

    /** How many words a completion has. */
    public final int stride;

    /**
     * Those before this place are for a handler. A source that uses a {@link Retirer} moves it with {@link #retired}.
     */
    public int end;

    /** Those from this place on have yet to be taken off their ledgers. */
    public int retired;

    /** Where the next completion goes. A source moves it only past those that it will not give again. */
    public int filled;

    protected Completions(int capacity, int stride) {
        this.stride = stride;
        words = new long[capacity * stride];
    }
}
