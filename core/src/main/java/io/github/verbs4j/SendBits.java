package io.github.verbs4j;

import io.github.verbs4j.internal.queue.SendList;
import java.util.List;
import java.util.StringJoiner;

/**
 * The only {@link SendFlags}. A record, because the JIT trusts a constant record's fields to be constant.
 *
 * @param bits as in C, except that the one for signalling is the other way up
 */
record SendBits(int bits) implements SendFlags {
    static final int QUIET = 2;
    static final int INLINED = 8;

    private static final List<String> NAMES = List.of("FENCE", "UNSIGNALLED", "SOLICITED", "INLINE");
    private static final SendBits[] ALL = new SendBits[1 << NAMES.size()];

    static {
        for (int bits = 0; bits < ALL.length; bits++) {
            ALL[bits] = new SendBits(bits);
        }
    }

    static SendFlags of(int bits) {
        return ALL[bits];
    }

    static int bits(SendFlags flags) {
        return ((SendBits) flags).bits;
    }

    /** The header of a request with these flags. {@code immediate} is as it goes on the wire. */
    static long header(int opcode, SendFlags flags, int immediate) {
        return SendList.header(opcode, bits(flags) ^ QUIET, immediate);
    }

    @Override
    public SendFlags with(SendFlags other) {
        return ALL[bits | bits(other)];
    }

    @Override
    public String toString() {
        StringJoiner names = new StringJoiner("|").setEmptyValue("NONE");
        for (int i = 0; i < NAMES.size(); i++) {
            if ((bits & (1 << i)) != 0) {
                names.add(NAMES.get(i));
            }
        }
        return names.toString();
    }
}
