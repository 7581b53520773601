package io.github.verbs4j;

import static io.github.verbs4j.bindings.generated.Constants.IBV_QP_STATE;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.util.Objects.requireNonNull;

import io.github.verbs4j.address.AddressVector;
import io.github.verbs4j.address.Mtu;
import io.github.verbs4j.bindings.Ibv;
import io.github.verbs4j.bindings.generated.ibv_qp_attr;
import io.github.verbs4j.internal.structs.AddressVectors;
import io.github.verbs4j.internal.structs.Mtus;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Collections;
import java.util.EnumMap;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/**
 * A state and attributes, for {@link QueuePair#modify} or from {@link QueuePair#query}: {@code struct ibv_qp_attr} with
 * its mask. Immutable; each {@code with} gives a copy.
 */
public final class QueuePairAttributes {
    private final QueuePairState state;
    private final EnumMap<QueuePairAttribute, Integer> values;
    private final @Nullable AddressVector path;

    private QueuePairAttributes(
            QueuePairState state, EnumMap<QueuePairAttribute, Integer> values, @Nullable AddressVector path) {
        this.state = state;
        this.values = values;
        this.path = path;
    }

    /** A state, with no attributes yet. */
    public static QueuePairAttributes of(QueuePairState state) {
        return new QueuePairAttributes(requireNonNull(state, "state"), new EnumMap<>(QueuePairAttribute.class), null);
    }

    /**
     * With a number.
     *
     * @throws IllegalArgumentException if it is out of the attribute's range
     */
    public QueuePairAttributes with(QueuePairAttribute attribute, int value) {
        if (attribute == QueuePairAttribute.PATH) {
            throw new IllegalArgumentException("PATH is not a number. Use withPath.");
        }
        return with(attribute, attribute.check(value), path);
    }

    /** With the way to the peer. */
    public QueuePairAttributes withPath(AddressVector value) {
        return with(QueuePairAttribute.PATH, 0, requireNonNull(value, "path"));
    }

    /** With the path's MTU. */
    public QueuePairAttributes withPathMtu(Mtu mtu) {
        return with(QueuePairAttribute.PATH_MTU, Mtus.code(mtu));
    }

    /** With what the peer may do, as far as a region allows it too. */
    public QueuePairAttributes withRemoteAccess(Access... rights) {
        return with(QueuePairAttribute.ACCESS_FLAGS, Access.remoteFlags(rights));
    }

    private QueuePairAttributes with(QueuePairAttribute attribute, int value, @Nullable AddressVector newPath) {
        EnumMap<QueuePairAttribute, Integer> copy = new EnumMap<>(values);
        copy.put(attribute, value);
        return new QueuePairAttributes(state, copy, newPath);
    }

    /** The state. */
    public QueuePairState state() {
        return state;
    }

    /** The attributes that it has. */
    public Set<QueuePairAttribute> attributes() {
        return Collections.unmodifiableSet(values.keySet());
    }

    /** One attribute's number. */
    public OptionalInt get(QueuePairAttribute attribute) {
        Integer value = values.get(attribute);
        return value == null || attribute == QueuePairAttribute.PATH ? OptionalInt.empty() : OptionalInt.of(value);
    }

    /** The way to the peer. */
    public Optional<AddressVector> path() {
        return Optional.ofNullable(path);
    }

    /** The path's MTU, or 4096 for Omni-Path's larger ones. */
    public Optional<Mtu> pathMtu() {
        return Optional.ofNullable(values.get(QueuePairAttribute.PATH_MTU)).map(Mtus::ofCode);
    }

    /** Calls {@code ibv_modify_qp}. */
    int applyTo(long queuePair) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment struct = ibv_qp_attr.allocate(arena);
            return Ibv.modifyQp(queuePair, struct, write(struct));
        }
    }

    /** Fills in a zeroed struct, and returns its mask. */
    private int write(MemorySegment struct) {
        ibv_qp_attr.qp_state(struct, state.code());
        if (path != null) {
            AddressVectors.write(path, ibv_qp_attr.ah_attr(struct));
        }
        int mask = IBV_QP_STATE();
        for (Map.Entry<QueuePairAttribute, Integer> entry : values.entrySet()) {
            QueuePairAttribute.Slot slot = entry.getKey().slot();
            mask |= slot.bit();
            for (int i = 0; i < slot.bytes(); i++) {
                struct.set(JAVA_BYTE, slot.offset() + i, (byte) (entry.getValue() >>> (Byte.SIZE * i)));
            }
        }
        return mask;
    }

    static QueuePairAttributes read(MemorySegment struct, int mask) {
        EnumMap<QueuePairAttribute, Integer> values = new EnumMap<>(QueuePairAttribute.class);
        for (QueuePairAttribute attribute : QueuePairAttribute.values()) {
            QueuePairAttribute.Slot slot = attribute.slot();
            int value = 0;
            for (int i = 0; i < slot.bytes(); i++) {
                value |= Byte.toUnsignedInt(struct.get(JAVA_BYTE, slot.offset() + i)) << (Byte.SIZE * i);
            }
            if ((mask & slot.bit()) != 0) {
                values.put(attribute, value);
            }
        }
        AddressVector path = values.containsKey(QueuePairAttribute.PATH)
                ? AddressVectors.read(ibv_qp_attr.ah_attr(struct)).orElse(null)
                : null;
        if (path == null) {
            values.remove(QueuePairAttribute.PATH);
        }
        return new QueuePairAttributes(QueuePairState.ofCode(ibv_qp_attr.qp_state(struct)), values, path);
    }

    @Override
    public String toString() {
        StringJoiner text = new StringJoiner(", ", state + " {", "}");
        values.forEach((attribute, value) ->
                text.add(attribute + "=" + (attribute == QueuePairAttribute.PATH ? path : value)));
        return text.toString();
    }
}
