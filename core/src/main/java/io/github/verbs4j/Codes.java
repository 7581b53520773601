package io.github.verbs4j;

import static io.github.verbs4j.bindings.generated.Constants.IBV_ACCESS_LOCAL_WRITE;
import static io.github.verbs4j.bindings.generated.Constants.IBV_ACCESS_MW_BIND;
import static io.github.verbs4j.bindings.generated.Constants.IBV_ACCESS_ON_DEMAND;
import static io.github.verbs4j.bindings.generated.Constants.IBV_ACCESS_RELAXED_ORDERING;
import static io.github.verbs4j.bindings.generated.Constants.IBV_ACCESS_REMOTE_ATOMIC;
import static io.github.verbs4j.bindings.generated.Constants.IBV_ACCESS_REMOTE_READ;
import static io.github.verbs4j.bindings.generated.Constants.IBV_ACCESS_REMOTE_WRITE;
import static io.github.verbs4j.bindings.generated.Constants.IBV_EVENT_CLIENT_REREGISTER;
import static io.github.verbs4j.bindings.generated.Constants.IBV_EVENT_COMM_EST;
import static io.github.verbs4j.bindings.generated.Constants.IBV_EVENT_CQ_ERR;
import static io.github.verbs4j.bindings.generated.Constants.IBV_EVENT_DEVICE_FATAL;
import static io.github.verbs4j.bindings.generated.Constants.IBV_EVENT_GID_CHANGE;
import static io.github.verbs4j.bindings.generated.Constants.IBV_EVENT_LID_CHANGE;
import static io.github.verbs4j.bindings.generated.Constants.IBV_EVENT_PATH_MIG;
import static io.github.verbs4j.bindings.generated.Constants.IBV_EVENT_PATH_MIG_ERR;
import static io.github.verbs4j.bindings.generated.Constants.IBV_EVENT_PKEY_CHANGE;
import static io.github.verbs4j.bindings.generated.Constants.IBV_EVENT_PORT_ACTIVE;
import static io.github.verbs4j.bindings.generated.Constants.IBV_EVENT_PORT_ERR;
import static io.github.verbs4j.bindings.generated.Constants.IBV_EVENT_QP_ACCESS_ERR;
import static io.github.verbs4j.bindings.generated.Constants.IBV_EVENT_QP_FATAL;
import static io.github.verbs4j.bindings.generated.Constants.IBV_EVENT_QP_LAST_WQE_REACHED;
import static io.github.verbs4j.bindings.generated.Constants.IBV_EVENT_QP_REQ_ERR;
import static io.github.verbs4j.bindings.generated.Constants.IBV_EVENT_SM_CHANGE;
import static io.github.verbs4j.bindings.generated.Constants.IBV_EVENT_SQ_DRAINED;
import static io.github.verbs4j.bindings.generated.Constants.IBV_EVENT_SRQ_ERR;
import static io.github.verbs4j.bindings.generated.Constants.IBV_EVENT_SRQ_LIMIT_REACHED;
import static io.github.verbs4j.bindings.generated.Constants.IBV_EVENT_WQ_FATAL;
import static io.github.verbs4j.bindings.generated.Constants.IBV_MTU_256;
import static io.github.verbs4j.bindings.generated.Constants.IBV_ODP_SUPPORT_ATOMIC;
import static io.github.verbs4j.bindings.generated.Constants.IBV_ODP_SUPPORT_READ;
import static io.github.verbs4j.bindings.generated.Constants.IBV_ODP_SUPPORT_RECV;
import static io.github.verbs4j.bindings.generated.Constants.IBV_ODP_SUPPORT_SEND;
import static io.github.verbs4j.bindings.generated.Constants.IBV_ODP_SUPPORT_SRQ_RECV;
import static io.github.verbs4j.bindings.generated.Constants.IBV_ODP_SUPPORT_WRITE;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QPS_ERR;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QPS_INIT;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QPS_RESET;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QPS_RTR;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QPS_RTS;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QPS_SQD;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QPS_SQE;
import static io.github.verbs4j.bindings.generated.Constants.IBV_RX_HASH_DST_IPV4;
import static io.github.verbs4j.bindings.generated.Constants.IBV_RX_HASH_DST_IPV6;
import static io.github.verbs4j.bindings.generated.Constants.IBV_RX_HASH_DST_PORT_TCP;
import static io.github.verbs4j.bindings.generated.Constants.IBV_RX_HASH_DST_PORT_UDP;
import static io.github.verbs4j.bindings.generated.Constants.IBV_RX_HASH_INNER;
import static io.github.verbs4j.bindings.generated.Constants.IBV_RX_HASH_IPSEC_SPI;
import static io.github.verbs4j.bindings.generated.Constants.IBV_RX_HASH_SRC_IPV4;
import static io.github.verbs4j.bindings.generated.Constants.IBV_RX_HASH_SRC_IPV6;
import static io.github.verbs4j.bindings.generated.Constants.IBV_RX_HASH_SRC_PORT_TCP;
import static io.github.verbs4j.bindings.generated.Constants.IBV_RX_HASH_SRC_PORT_UDP;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WC_BAD_RESP_ERR;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WC_EX_WITH_COMPLETION_TIMESTAMP;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WC_EX_WITH_COMPLETION_TIMESTAMP_WALLCLOCK;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WC_EX_WITH_CVLAN;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WC_EX_WITH_FLOW_TAG;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WC_FATAL_ERR;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WC_GENERAL_ERR;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WC_LOC_ACCESS_ERR;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WC_LOC_LEN_ERR;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WC_LOC_PROT_ERR;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WC_LOC_QP_OP_ERR;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WC_MW_BIND_ERR;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WC_REM_ABORT_ERR;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WC_REM_ACCESS_ERR;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WC_REM_INV_REQ_ERR;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WC_REM_OP_ERR;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WC_RESP_TIMEOUT_ERR;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WC_RETRY_EXC_ERR;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WC_RNR_RETRY_EXC_ERR;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WC_SUCCESS;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WC_WR_FLUSH_ERR;

import io.github.verbs4j.address.Mtu;
import io.github.verbs4j.flow.HashField;
import io.github.verbs4j.internal.path.Opcode;
import java.util.Collection;
import java.util.Map;

/**
 * C's numbers for the values of the API. They are looked up here, not kept in the enums, because reading a generated
 * constant needs native access and no public class may fail to initialise without it.
 */
final class Codes {
    // These came after the headers that the bindings are generated from.
    static final int ACCESS_FLUSH_GLOBAL = 1 << 8;
    static final int ACCESS_FLUSH_PERSISTENT = 1 << 9;
    static final int FLUSH_GLOBAL = 1;
    static final int FLUSH_PERSISTENT = 2;

    private Codes() {}

    /** A number that a newer rdma-core has added becomes {@code unknown}. */
    static <T> T decode(int code, T unknown, Map<Integer, T> known) {
        return known.getOrDefault(code, unknown);
    }

    static int of(Mtu mtu) {
        return IBV_MTU_256() + Integer.numberOfTrailingZeros(mtu.bytes() / Mtu.MTU_256.bytes());
    }

    /** The nearest that we know. */
    static Mtu mtu(int code) {
        return Mtu.ofBytes(Mtu.MTU_256.bytes() << Math.clamp(code - IBV_MTU_256(), 0, Mtu.values().length - 1));
    }

    static int ofAccess(Collection<Access> rights) {
        int flags = 0;
        for (Access right : rights) {
            flags |= switch (right) {
                case LOCAL_WRITE -> IBV_ACCESS_LOCAL_WRITE();
                case REMOTE_WRITE -> IBV_ACCESS_REMOTE_WRITE();
                case REMOTE_READ -> IBV_ACCESS_REMOTE_READ();
                case REMOTE_ATOMIC -> IBV_ACCESS_REMOTE_ATOMIC();
                case WINDOW_BIND -> IBV_ACCESS_MW_BIND();
                case RELAXED_ORDERING -> IBV_ACCESS_RELAXED_ORDERING();
                case ON_DEMAND -> IBV_ACCESS_ON_DEMAND();
                case REMOTE_FLUSH -> ACCESS_FLUSH_GLOBAL;
                case REMOTE_PERSIST -> ACCESS_FLUSH_PERSISTENT;
            };
        }
        return flags;
    }

    static int of(OnDemandOperation operation) {
        return switch (operation) {
            case SEND -> IBV_ODP_SUPPORT_SEND();
            case RECEIVE -> IBV_ODP_SUPPORT_RECV();
            case WRITE -> IBV_ODP_SUPPORT_WRITE();
            case READ -> IBV_ODP_SUPPORT_READ();
            case ATOMIC -> IBV_ODP_SUPPORT_ATOMIC();
            case SHARED_RECEIVE -> IBV_ODP_SUPPORT_SRQ_RECV();
        };
    }

    static long of(HashField field) {
        return Integer.toUnsignedLong(
                switch (field) {
                    case SOURCE_IPV4 -> IBV_RX_HASH_SRC_IPV4();
                    case DESTINATION_IPV4 -> IBV_RX_HASH_DST_IPV4();
                    case SOURCE_IPV6 -> IBV_RX_HASH_SRC_IPV6();
                    case DESTINATION_IPV6 -> IBV_RX_HASH_DST_IPV6();
                    case SOURCE_TCP_PORT -> IBV_RX_HASH_SRC_PORT_TCP();
                    case DESTINATION_TCP_PORT -> IBV_RX_HASH_DST_PORT_TCP();
                    case SOURCE_UDP_PORT -> IBV_RX_HASH_SRC_PORT_UDP();
                    case DESTINATION_UDP_PORT -> IBV_RX_HASH_DST_PORT_UDP();
                    case IPSEC_SPI -> IBV_RX_HASH_IPSEC_SPI();
                    case INNER -> IBV_RX_HASH_INNER();
                });
    }

    static int of(CompletionField field) {
        return switch (field) {
            case TIMESTAMP -> IBV_WC_EX_WITH_COMPLETION_TIMESTAMP();
            case WALL_CLOCK -> IBV_WC_EX_WITH_COMPLETION_TIMESTAMP_WALLCLOCK();
            case VLAN -> IBV_WC_EX_WITH_CVLAN();
            case FLOW_TAG -> IBV_WC_EX_WITH_FLOW_TAG();
        };
    }

    static int of(QueuePairState state) {
        return switch (state) {
            case RESET -> IBV_QPS_RESET();
            case INIT -> IBV_QPS_INIT();
            case RTR -> IBV_QPS_RTR();
            case RTS -> IBV_QPS_RTS();
            case SQD -> IBV_QPS_SQD();
            case SQE -> IBV_QPS_SQE();
            case ERROR -> IBV_QPS_ERR();
            case UNKNOWN -> -1;
        };
    }

    static QueuePairState queuePairState(int code) {
        for (QueuePairState state : QueuePairState.values()) {
            if (of(state) == code) {
                return state;
            }
        }
        return QueuePairState.UNKNOWN;
    }

    static int of(CompletionStatus status) {
        return switch (status) {
            case SUCCESS -> IBV_WC_SUCCESS();
            case FLUSHED -> IBV_WC_WR_FLUSH_ERR();
            case LOCAL_LENGTH_ERROR -> IBV_WC_LOC_LEN_ERR();
            case LOCAL_OPERATION_ERROR -> IBV_WC_LOC_QP_OP_ERR();
            case LOCAL_PROTECTION_ERROR -> IBV_WC_LOC_PROT_ERR();
            case LOCAL_ACCESS_ERROR -> IBV_WC_LOC_ACCESS_ERR();
            case WINDOW_BIND_ERROR -> IBV_WC_MW_BIND_ERR();
            case BAD_RESPONSE -> IBV_WC_BAD_RESP_ERR();
            case REMOTE_INVALID_REQUEST -> IBV_WC_REM_INV_REQ_ERR();
            case REMOTE_ACCESS_ERROR -> IBV_WC_REM_ACCESS_ERR();
            case REMOTE_OPERATION_ERROR -> IBV_WC_REM_OP_ERR();
            case REMOTE_ABORT -> IBV_WC_REM_ABORT_ERR();
            case RETRY_EXCEEDED -> IBV_WC_RETRY_EXC_ERR();
            case RNR_RETRY_EXCEEDED -> IBV_WC_RNR_RETRY_EXC_ERR();
            case RESPONSE_TIMEOUT -> IBV_WC_RESP_TIMEOUT_ERR();
            case FATAL_ERROR -> IBV_WC_FATAL_ERR();
            case GENERAL_ERROR -> IBV_WC_GENERAL_ERR();
            case UNKNOWN -> -1;
        };
    }

    /** Allocates nothing. */
    static CompletionStatus completionStatus(int code) {
        for (CompletionStatus status : Statuses.ALL) {
            if (of(status) == code) {
                return status;
            }
        }
        return CompletionStatus.UNKNOWN;
    }

    static Operation operation(int opcode) {
        return switch (opcode) {
            case Opcode.WRITE, Opcode.WRITE_IMMEDIATE -> Operation.WRITE;
            case Opcode.SEND, Opcode.SEND_IMMEDIATE, Opcode.SEND_INVALIDATE, Opcode.SEND_SEGMENTED -> Operation.SEND;
            case Opcode.READ -> Operation.READ;
            case Opcode.COMPARE_AND_SWAP -> Operation.COMPARE_AND_SWAP;
            case Opcode.FETCH_AND_ADD -> Operation.FETCH_AND_ADD;
            case Opcode.INVALIDATE -> Operation.INVALIDATE;
            case Opcode.BIND -> Operation.BIND;
            case Opcode.ATOMIC_WRITE -> Operation.ATOMIC_WRITE;
            case Opcode.FLUSH -> Operation.FLUSH;
            default -> Operation.RECEIVE;
        };
    }

    static AsyncEvent.Kind eventKind(int code) {
        for (AsyncEvent.Kind kind : AsyncEvent.Kind.values()) {
            if (of(kind) == code) {
                return kind;
            }
        }
        return AsyncEvent.Kind.UNKNOWN;
    }

    static int of(AsyncEvent.Kind kind) {
        return switch (kind) {
            case COMPLETION_QUEUE_ERROR -> IBV_EVENT_CQ_ERR();
            case QUEUE_PAIR_FATAL -> IBV_EVENT_QP_FATAL();
            case QUEUE_PAIR_REQUEST_ERROR -> IBV_EVENT_QP_REQ_ERR();
            case QUEUE_PAIR_ACCESS_ERROR -> IBV_EVENT_QP_ACCESS_ERR();
            case COMMUNICATION_ESTABLISHED -> IBV_EVENT_COMM_EST();
            case SEND_QUEUE_DRAINED -> IBV_EVENT_SQ_DRAINED();
            case PATH_MIGRATED -> IBV_EVENT_PATH_MIG();
            case PATH_MIGRATION_ERROR -> IBV_EVENT_PATH_MIG_ERR();
            case LAST_REQUEST_REACHED -> IBV_EVENT_QP_LAST_WQE_REACHED();
            case SHARED_RECEIVE_QUEUE_ERROR -> IBV_EVENT_SRQ_ERR();
            case SHARED_RECEIVE_QUEUE_LIMIT -> IBV_EVENT_SRQ_LIMIT_REACHED();
            case WORK_QUEUE_FATAL -> IBV_EVENT_WQ_FATAL();
            case PORT_ACTIVE -> IBV_EVENT_PORT_ACTIVE();
            case PORT_ERROR -> IBV_EVENT_PORT_ERR();
            case LID_CHANGE -> IBV_EVENT_LID_CHANGE();
            case PARTITION_KEY_CHANGE -> IBV_EVENT_PKEY_CHANGE();
            case GID_CHANGE -> IBV_EVENT_GID_CHANGE();
            case SUBNET_MANAGER_CHANGE -> IBV_EVENT_SM_CHANGE();
            case CLIENT_REREGISTER -> IBV_EVENT_CLIENT_REREGISTER();
            case DEVICE_FATAL -> IBV_EVENT_DEVICE_FATAL();
            case UNKNOWN, EVENTS_LOST -> -1;
        };
    }

    private static final class Statuses {
        static final CompletionStatus[] ALL = CompletionStatus.values();
    }
}
