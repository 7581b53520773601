package io.github.verbs4j.internal.queuepair;

import static io.github.verbs4j.bindings.generated.Constants.IBV_QP_ACCESS_FLAGS;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QP_AV;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QP_DEST_QPN;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QP_MAX_DEST_RD_ATOMIC;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QP_MAX_QP_RD_ATOMIC;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QP_MIN_RNR_TIMER;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QP_PATH_MTU;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QP_PKEY_INDEX;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QP_PORT;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QP_QKEY;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QP_RETRY_CNT;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QP_RNR_RETRY;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QP_RQ_PSN;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QP_SQ_PSN;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QP_STATE;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QP_TIMEOUT;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.github.verbs4j.address.AddressVector;
import io.github.verbs4j.bindings.Ibv;
import io.github.verbs4j.bindings.generated.ibv_qp_attr;
import io.github.verbs4j.bindings.generated.ibv_qp_init_attr_ex;
import io.github.verbs4j.internal.Errors;
import io.github.verbs4j.internal.structs.AddressVectors;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * A {@code struct ibv_qp_attr} with its mask. An attribute is named by its bit of {@code enum ibv_qp_attr_mask}, and a
 * state by its number in {@code enum ibv_qp_state}. Immutable.
 */
public final class Attributes {
    /** An attribute that is a number, and its place in the struct. */
    private record Field(int bit, long offset, int bytes) {}

    private static final Field[] FIELDS = {
        new Field(IBV_QP_ACCESS_FLAGS(), ibv_qp_attr.qp_access_flags$offset(), 4),
        new Field(IBV_QP_PKEY_INDEX(), ibv_qp_attr.pkey_index$offset(), 2),
        new Field(IBV_QP_PORT(), ibv_qp_attr.port_num$offset(), 1),
        new Field(IBV_QP_QKEY(), ibv_qp_attr.qkey$offset(), 4),
        new Field(IBV_QP_PATH_MTU(), ibv_qp_attr.path_mtu$offset(), 4),
        new Field(IBV_QP_DEST_QPN(), ibv_qp_attr.dest_qp_num$offset(), 4),
        new Field(IBV_QP_RQ_PSN(), ibv_qp_attr.rq_psn$offset(), 4),
        new Field(IBV_QP_SQ_PSN(), ibv_qp_attr.sq_psn$offset(), 4),
        new Field(IBV_QP_MAX_DEST_RD_ATOMIC(), ibv_qp_attr.max_dest_rd_atomic$offset(), 1),
        new Field(IBV_QP_MAX_QP_RD_ATOMIC(), ibv_qp_attr.max_rd_atomic$offset(), 1),
        new Field(IBV_QP_MIN_RNR_TIMER(), ibv_qp_attr.min_rnr_timer$offset(), 1),
        new Field(IBV_QP_TIMEOUT(), ibv_qp_attr.timeout$offset(), 1),
        new Field(IBV_QP_RETRY_CNT(), ibv_qp_attr.retry_cnt$offset(), 1),
        new Field(IBV_QP_RNR_RETRY(), ibv_qp_attr.rnr_retry$offset(), 1)
    };

    private final int state;
    private final int mask;

    /** By the position of an attribute's bit. */
    private final int[] values;

    private final @Nullable AddressVector path;

    private Attributes(int state, int mask, int[] values, @Nullable AddressVector path) {
        this.state = state;
        this.mask = mask;
        this.values = values;
        this.path = path;
    }

    public static Attributes of(int state) {
        return new Attributes(state, 0, new int[Integer.SIZE], null);
    }

    public Attributes with(int bit, int value) {
        int[] copy = values.clone();
        copy[Integer.numberOfTrailingZeros(bit)] = value;
        return new Attributes(state, mask | bit, copy, path);
    }

    public Attributes withPath(AddressVector value) {
        return new Attributes(state, mask | IBV_QP_AV(), values, value);
    }

    public int state() {
        return state;
    }

    /** The attributes that it has, without {@code IBV_QP_STATE}. */
    public int mask() {
        return mask;
    }

    /** An attribute's number, or 0 if it has none. */
    public int get(int bit) {
        return values[Integer.numberOfTrailingZeros(bit)];
    }

    public @Nullable AddressVector path() {
        return path;
    }

    /** Calls {@code ibv_modify_qp}, and returns 0 or a negated errno. */
    public int applyTo(long queuePair) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment struct = ibv_qp_attr.allocate(arena);
            ibv_qp_attr.qp_state(struct, state);
            if (path != null) {
                AddressVectors.write(path, ibv_qp_attr.ah_attr(struct));
            }
            for (Field field : FIELDS) {
                for (int i = 0; i < field.bytes; i++) {
                    struct.set(JAVA_BYTE, field.offset + i, (byte) (get(field.bit) >>> (Byte.SIZE * i)));
                }
            }
            return Ibv.modifyQp(queuePair, struct, IBV_QP_STATE() | mask);
        }
    }

    /** The mask of every attribute that this class can hold. */
    static int all() {
        int all = IBV_QP_AV();
        for (Field field : FIELDS) {
            all |= field.bit;
        }
        return all;
    }

    /** Calls {@code ibv_query_qp} for the state and the {@code wanted} attributes. */
    static Attributes query(long queuePair, int wanted, Object subject) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment struct = ibv_qp_attr.allocate(arena);
            Errors.check(
                    Ibv.queryQp(queuePair, struct, IBV_QP_STATE() | wanted, ibv_qp_init_attr_ex.allocate(arena)),
                    "ibv_query_qp",
                    subject);
            Attributes found = of(ibv_qp_attr.qp_state(struct));
            for (Field field : FIELDS) {
                found = (wanted & field.bit) == 0 ? found : found.with(field.bit, read(struct, field));
            }
            AddressVector path = (wanted & IBV_QP_AV()) == 0
                    ? null
                    : AddressVectors.read(ibv_qp_attr.ah_attr(struct)).orElse(null);
            return path == null ? found : found.withPath(path);
        }
    }

    private static int read(MemorySegment struct, Field field) {
        int value = 0;
        for (int i = 0; i < field.bytes; i++) {
            value |= Byte.toUnsignedInt(struct.get(JAVA_BYTE, field.offset + i)) << (Byte.SIZE * i);
        }
        return value;
    }
}
