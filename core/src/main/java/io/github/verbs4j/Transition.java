package io.github.verbs4j;

import static io.github.verbs4j.QueuePairAttribute.ACCESS_FLAGS;
import static io.github.verbs4j.QueuePairAttribute.ACK_TIMEOUT;
import static io.github.verbs4j.QueuePairAttribute.DESTINATION_QUEUE_PAIR;
import static io.github.verbs4j.QueuePairAttribute.INITIATOR_READ_DEPTH;
import static io.github.verbs4j.QueuePairAttribute.PARTITION_KEY_INDEX;
import static io.github.verbs4j.QueuePairAttribute.PATH;
import static io.github.verbs4j.QueuePairAttribute.PATH_MTU;
import static io.github.verbs4j.QueuePairAttribute.PORT;
import static io.github.verbs4j.QueuePairAttribute.QUEUE_KEY;
import static io.github.verbs4j.QueuePairAttribute.RECEIVE_SEQUENCE_NUMBER;
import static io.github.verbs4j.QueuePairAttribute.RESPONDER_READ_DEPTH;
import static io.github.verbs4j.QueuePairAttribute.RETRY_COUNT;
import static io.github.verbs4j.QueuePairAttribute.RNR_RETRY_COUNT;
import static io.github.verbs4j.QueuePairAttribute.RNR_TIMER;
import static io.github.verbs4j.QueuePairAttribute.SEND_SEQUENCE_NUMBER;

import java.util.EnumSet;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * What InfiniBand requires and allows in one change of state. The kernel holds the same table but answers only EINVAL,
 * so this one is asked first, to name the fault.
 */
record Transition(Set<QueuePairAttribute> required, Set<QueuePairAttribute> optional) {
    private static final Set<QueuePairAttribute> NONE = Set.of();

    /** Why the change would be refused, if it would. */
    static Optional<String> fault(QueuePairType type, QueuePairState from, QueuePairAttributes change) {
        Transition rule = between(type, from, change.state());
        if (rule == null) {
            return Optional.of(
                    "there is no such transition. States go RESET, INIT, RTR, RTS, and back only through RESET.");
        }
        Set<QueuePairAttribute> missing = new TreeSet<>(rule.required);
        missing.removeAll(change.attributes());
        Set<QueuePairAttribute> surplus = new TreeSet<>(change.attributes());
        surplus.removeAll(rule.required);
        surplus.removeAll(rule.optional);
        StringJoiner fault = new StringJoiner(", and ", "", ".");
        if (!missing.isEmpty()) {
            fault.add("it is missing " + missing);
        }
        if (!surplus.isEmpty()) {
            fault.add("it does not take " + surplus);
        }
        return missing.isEmpty() && surplus.isEmpty() ? Optional.empty() : Optional.of(fault.toString());
    }

    private static @Nullable Transition between(QueuePairType type, QueuePairState from, QueuePairState to) {
        if (to == QueuePairState.RESET || (to == QueuePairState.ERROR && from != QueuePairState.RESET)) {
            return new Transition(NONE, NONE);
        }
        return switch (from + ">" + to) {
            case "RESET>INIT" -> new Transition(initial(type), NONE);
            case "INIT>INIT" -> new Transition(NONE, type == QueuePairType.RAW_PACKET ? NONE : initial(type));
            case "INIT>RTR" -> new Transition(receiving(type), keys(type, PARTITION_KEY_INDEX));
            case "RTR>RTS" -> new Transition(sending(type), running(type));
            case "RTS>RTS", "SQD>RTS" -> new Transition(NONE, running(type));
            case "RTS>SQD" -> new Transition(NONE, NONE);
            case "SQD>SQD" -> new Transition(NONE, drained(type));
            case "SQE>RTS" -> new Transition(NONE, keys(type));
            default -> null;
        };
    }

    private static Set<QueuePairAttribute> initial(QueuePairType type) {
        return type == QueuePairType.RAW_PACKET ? Set.of(PORT) : keys(type, PARTITION_KEY_INDEX, PORT);
    }

    private static Set<QueuePairAttribute> receiving(QueuePairType type) {
        return switch (type) {
            case RC, XRC_RECEIVE ->
                Set.of(
                        PATH,
                        PATH_MTU,
                        DESTINATION_QUEUE_PAIR,
                        RECEIVE_SEQUENCE_NUMBER,
                        RESPONDER_READ_DEPTH,
                        RNR_TIMER);
            case UC, XRC_SEND -> Set.of(PATH, PATH_MTU, DESTINATION_QUEUE_PAIR, RECEIVE_SEQUENCE_NUMBER);
            case UD, RAW_PACKET -> NONE;
        };
    }

    private static Set<QueuePairAttribute> sending(QueuePairType type) {
        return switch (type) {
            case XRC_RECEIVE -> Set.of(SEND_SEQUENCE_NUMBER, ACK_TIMEOUT);
            case RC, XRC_SEND ->
                Set.of(SEND_SEQUENCE_NUMBER, ACK_TIMEOUT, RETRY_COUNT, RNR_RETRY_COUNT, INITIATOR_READ_DEPTH);
            case UC, UD -> Set.of(SEND_SEQUENCE_NUMBER);
            case RAW_PACKET -> NONE;
        };
    }

    private static Set<QueuePairAttribute> running(QueuePairType type) {
        return type.respondsReliably() ? keys(type, RNR_TIMER) : keys(type);
    }

    private static Set<QueuePairAttribute> drained(QueuePairType type) {
        return switch (type) {
            case RC ->
                keys(
                        type,
                        PARTITION_KEY_INDEX,
                        PATH,
                        PORT,
                        ACK_TIMEOUT,
                        RETRY_COUNT,
                        RNR_RETRY_COUNT,
                        RNR_TIMER,
                        INITIATOR_READ_DEPTH,
                        RESPONDER_READ_DEPTH);
            case XRC_SEND ->
                keys(
                        type,
                        PARTITION_KEY_INDEX,
                        PATH,
                        PORT,
                        ACK_TIMEOUT,
                        RETRY_COUNT,
                        RNR_RETRY_COUNT,
                        INITIATOR_READ_DEPTH);
            case XRC_RECEIVE ->
                keys(type, PARTITION_KEY_INDEX, PATH, PORT, ACK_TIMEOUT, RNR_TIMER, RESPONDER_READ_DEPTH);
            case UC -> keys(type, PARTITION_KEY_INDEX, PATH);
            case UD, RAW_PACKET -> keys(type, PARTITION_KEY_INDEX);
        };
    }

    /** What says who may reach a queue pair of this type, and {@code more}. Ethernet has none of it. */
    private static Set<QueuePairAttribute> keys(QueuePairType type, QueuePairAttribute... more) {
        return type == QueuePairType.RAW_PACKET
                ? NONE
                : EnumSet.of(type == QueuePairType.UD ? QUEUE_KEY : ACCESS_FLAGS, more);
    }
}
