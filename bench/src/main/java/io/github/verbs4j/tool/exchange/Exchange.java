package io.github.verbs4j.tool.exchange;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.github.verbs4j.address.Mtu;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The records of perftest's protocol. Each is a swap: the client writes and then reads, the server reads and then
 * writes. Every length is fixed here, never by the peer.
 */
public final class Exchange {
    /** Later versions hold back the records that they have added when they meet this one. */
    private static final String VERSION = "6.06";

    private static final double OLDEST_VERSION = 5.70;
    private static final int VERSION_BYTES = 16;
    /** It follows the version's terminator, where perftest does not look. The digit counts changes to our records. */
    private static final String MARK = "verbs4j/1";

    private static final Pattern ANNOUNCEMENT = Pattern.compile("(\\d{1,2}\\.\\d{1,3})\0(verbs4j/\\d)?\0*");
    private static final int TERM_BYTES = 32;
    private static final int PAGE = 4096;
    private static final int LARGEST_PAGE = 1 << 18;
    private static final int CACHE_LINE = 64;
    private static final int LARGEST_CACHE_LINE = 1024;
    private static final List<Mtu> MTU_CODES =
            List.of(Mtu.MTU_256, Mtu.MTU_512, Mtu.MTU_1024, Mtu.MTU_2048, Mtu.MTU_4096);

    private final Channel channel;
    private final boolean client;
    private final Duration patience;

    public Exchange(Channel channel, boolean client, Duration patience) {
        this.channel = channel;
        this.client = client;
        this.patience = patience;
    }

    /** The same exchange, for a peer that may be busy for a while before it answers. */
    public Exchange allowing(Duration busy) {
        return new Exchange(channel, client, patience.plus(busy));
    }

    public Greeting greet(Mtu mtu) {
        byte[] record = swap(padded(VERSION + '\0' + MARK, VERSION_BYTES));
        Matcher announced = ANNOUNCEMENT.matcher(new String(record, US_ASCII));
        if (!announced.matches()) {
            throw new PeerFailure("The peer is neither perftest nor verbs4j: it began with " + PeerFailure.quote(record)
                    + ". Check the port, or choose another with -p.");
        }
        String version = announced.group(1);
        String mark = announced.group(2);
        if (Double.parseDouble(version) < OLDEST_VERSION) {
            throw new PeerFailure(
                    "The peer is perftest " + version + ", whose protocol differs. Upgrade it to 5.70 or later.");
        }
        if (mark != null && !mark.equals(MARK)) {
            throw new PeerFailure("The peer speaks " + mark + " and this end " + MARK + ". Use one release on both.");
        }
        return new Greeting(
                version,
                mark != null,
                larger("a page size", PAGE, LARGEST_PAGE),
                larger("a cache line size", CACHE_LINE, LARGEST_CACHE_LINE),
                smaller(mtu));
    }

    private int larger(String what, int mine, int limit) {
        int theirs = ByteBuffer.wrap(
                        swap(ByteBuffer.allocate(Integer.BYTES).putInt(mine).array()))
                .getInt();
        if (theirs < 0 || theirs > limit || Integer.bitCount(theirs) > 1) {
            throw PeerFailure.unexpected(what, Integer.toString(theirs));
        }
        return Math.max(mine, theirs);
    }

    private Mtu smaller(Mtu mine) {
        byte[] record = swap(new byte[] {(byte) ('1' + MTU_CODES.indexOf(mine)), 0});
        int index = record[0] - '1';
        if (index < 0 || index >= MTU_CODES.size()) {
            throw PeerFailure.unexpected("an MTU", PeerFailure.quote(record));
        }
        return mine.min(MTU_CODES.get(index));
    }

    /** Compares what the two ends were asked to do. Only for a {@linkplain Greeting#verbs4j verbs4j} peer. */
    public void agree(List<String> terms) {
        for (String term : terms) {
            byte[] mine = padded(term, TERM_BYTES);
            byte[] theirs = swap(mine);
            if (!Arrays.equals(mine, theirs)) {
                throw new PeerFailure("The peer runs with " + PeerFailure.quote(theirs) + " and this end with '" + term
                        + "'. Give both ends the same.");
            }
        }
    }

    public Keys swap(Keys mine) {
        return swap(() -> channel.writeKeys(mine), () -> channel.readKeys(patience));
    }

    public long swap(long mine) {
        return ByteBuffer.wrap(
                        swap(ByteBuffer.allocate(Long.BYTES).putLong(mine).array()))
                .getLong();
    }

    /** Gives this end's figures to a peer that has none. */
    public void tell(Figures mine) {
        Figures _ = swapUnchecked(mine);
    }

    public Figures swap(Figures mine) {
        Figures theirs = swapUnchecked(mine);
        if (!theirs.isPlausible()) {
            throw PeerFailure.unexpected("its results", "impossible numbers");
        }
        return theirs;
    }

    private Figures swapUnchecked(Figures mine) {
        return new Figures(
                swap(mine.size()),
                swap(mine.iterations()),
                swapDouble(mine.peak()),
                swapDouble(mine.average()),
                swapDouble(mine.megamessages()));
    }

    private double swapDouble(double mine) {
        return Double.longBitsToDouble(swap(Double.doubleToLongBits(mine)));
    }

    private byte[] swap(byte[] mine) {
        return swap(() -> channel.write(mine), () -> channel.read(mine.length, patience));
    }

    private <T> T swap(Runnable write, Supplier<T> read) {
        if (client) {
            write.run();
            return read.get();
        }
        T theirs = read.get();
        write.run();
        return theirs;
    }

    private static byte[] padded(String text, int length) {
        return Arrays.copyOf(text.getBytes(US_ASCII), length);
    }
}
