package io.github.verbs4j;

import static java.util.Objects.requireNonNull;

import io.github.verbs4j.address.AddressVector;
import io.github.verbs4j.address.Mtu;
import io.github.verbs4j.address.Transport;
import io.github.verbs4j.internal.queuepair.Attributes;
import io.github.verbs4j.internal.queuepair.QueuePairType;
import io.github.verbs4j.internal.queuepair.Transition;
import io.github.verbs4j.internal.structs.Mtus;
import java.util.Collections;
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
    final Attributes values;

    QueuePairAttributes(Attributes values) {
        this.values = values;
    }

    /** A state, with no attributes yet. */
    public static QueuePairAttributes of(QueuePairState state) {
        return new QueuePairAttributes(
                Attributes.of(requireNonNull(state, "state").code()));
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
        return new QueuePairAttributes(values.with(attribute.code(), attribute.check(value)));
    }

    /** With the way to the peer. */
    public QueuePairAttributes withPath(AddressVector value) {
        return new QueuePairAttributes(values.withPath(requireNonNull(value, "path")));
    }

    /** With the path's MTU. */
    public QueuePairAttributes withPathMtu(Mtu mtu) {
        return with(QueuePairAttribute.PATH_MTU, Mtus.code(mtu));
    }

    /** With what the peer may do, as far as a region allows it too. */
    public QueuePairAttributes withRemoteAccess(Access... rights) {
        return with(QueuePairAttribute.ACCESS_FLAGS, Access.remoteFlags(rights));
    }

    /** The state. */
    public QueuePairState state() {
        return QueuePairState.ofCode(values.state());
    }

    /** The attributes that it has. */
    public Set<QueuePairAttribute> attributes() {
        return Collections.unmodifiableSet(QueuePairAttribute.inMask(values.mask()));
    }

    /** One attribute's number. */
    public OptionalInt get(QueuePairAttribute attribute) {
        return (values.mask() & attribute.code()) == 0 || attribute == QueuePairAttribute.PATH
                ? OptionalInt.empty()
                : OptionalInt.of(values.get(attribute.code()));
    }

    /** The way to the peer. */
    public Optional<AddressVector> path() {
        return Optional.ofNullable(values.path());
    }

    /** The path's MTU, or 4096 for Omni-Path's larger ones. */
    public Optional<Mtu> pathMtu() {
        OptionalInt code = get(QueuePairAttribute.PATH_MTU);
        return code.isPresent() ? Optional.of(Mtus.ofCode(code.getAsInt())) : Optional.empty();
    }

    /** Why InfiniBand's rules forbid this step from a state, or null if they allow it. */
    @Nullable
    String whyForbidden(QueuePairType type, int from) {
        Transition rule = Transition.between(type, from, values.state());
        if (rule == null) {
            return "there is no such transition. States go RESET, INIT, RTR, RTS, and back only through RESET.";
        }
        int missing = rule.missing(values);
        int surplus = rule.surplus(values);
        StringJoiner fault = new StringJoiner(", and ", "", ".");
        if (missing != 0) {
            fault.add("it is missing " + QueuePairAttribute.inMask(missing));
        }
        if (surplus != 0) {
            fault.add("it does not take " + QueuePairAttribute.inMask(surplus));
        }
        return (missing | surplus) == 0 ? null : fault.toString();
    }

    /** Which of its values is beyond the device or the port, or null if none is. */
    @Nullable
    String whyBeyond(Context context, Port port) {
        DeviceAttributes device = context.attributes();
        for (QueuePairAttribute attribute : QueuePairAttribute.values()) {
            OptionalInt value = get(attribute);
            if (value.isPresent() && value.getAsInt() > limitOf(attribute, device, port)) {
                return attribute + " is " + value.getAsInt() + ", over the device's limit of "
                        + limitOf(attribute, device, port) + ".";
            }
        }
        AddressVector path = values.path();
        try {
            if (path != null) {
                Transport _ = context.transportOf(path);
            }
            return null;
        } catch (IllegalArgumentException e) {
            return "PATH is not one of this device. " + e.getMessage();
        }
    }

    private static int limitOf(QueuePairAttribute attribute, DeviceAttributes device, Port port) {
        return switch (attribute) {
            case PORT -> device.portCount();
            case PARTITION_KEY_INDEX -> port.partitionKeyTableLength() - 1;
            // An Omni-Path port says 4096, and its subnet manager gives paths of 8K and 10K.
            case PATH_MTU ->
                port.linkLayer() == LinkLayer.INFINIBAND && port.maxMtu() == Mtu.MTU_4096
                        ? Integer.MAX_VALUE
                        : Mtus.code(port.maxMtu());
            case RESPONDER_READ_DEPTH -> device.maxResponderReadDepth();
            case INITIATOR_READ_DEPTH -> device.maxInitiatorReadDepth();
            default -> Integer.MAX_VALUE;
        };
    }

    @Override
    public String toString() {
        StringJoiner text = new StringJoiner(", ", state() + " {", "}");
        for (QueuePairAttribute attribute : attributes()) {
            Object value = attribute == QueuePairAttribute.PATH ? values.path() : values.get(attribute.code());
            text.add(attribute + "=" + value);
        }
        return text.toString();
    }
}
