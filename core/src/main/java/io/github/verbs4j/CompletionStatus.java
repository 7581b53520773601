package io.github.verbs4j;

import static io.github.verbs4j.bindings.generated.Constants.IBV_WC_BAD_RESP_ERR;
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

/**
 * How a request ended: {@code enum ibv_wc_status}. On a connected queue pair, any failure flushes all later requests.
 */
public enum CompletionStatus {
    /** It was done. */
    SUCCESS("It was done."),
    /** It was not done, because its queue failed earlier, or was reset or closed. */
    FLUSHED("It was not done, because its queue failed earlier, or was reset or closed."),
    /** The message was longer than the receive buffer. */
    LOCAL_LENGTH_ERROR("The message was longer than the receive buffer."),
    /** The device found the request malformed. */
    LOCAL_OPERATION_ERROR("The device found the request malformed."),
    /** A local memory region was closed while the request was outstanding. */
    LOCAL_PROTECTION_ERROR("A local memory region was closed while the request was outstanding."),
    /** The peer's write with immediate data had a wrong key or range. */
    LOCAL_ACCESS_ERROR("The peer's write with immediate data had a wrong key or range."),
    /** The window was bound already, or the region does not allow it. */
    WINDOW_BIND_ERROR("The window was bound already, or the region does not allow it."),
    /** The peer answered with the wrong kind of packet. */
    BAD_RESPONSE("The peer answered with the wrong kind of packet."),
    /** The peer's receive buffer was too small, or its queue pair does not allow the operation. */
    REMOTE_INVALID_REQUEST("The peer's receive buffer was too small, or its queue pair does not allow the operation."),
    /** The peer refused the key, the range or the right. Its region may be closed, or lack remote access. */
    REMOTE_ACCESS_ERROR(
            "The peer refused the key, the range or the right. Its region may be closed, or lack remote access."),
    /** The peer could not carry out the request. On SRD it needs a destination that leads back here. */
    REMOTE_OPERATION_ERROR(
            "The peer could not carry out the request. On SRD it needs a destination that leads back here."),
    /** The peer gave up the operation. */
    REMOTE_ABORT("The peer gave up the operation."),
    /** The peer did not answer. It has gone, is not connected yet, or cannot be reached. */
    RETRY_EXCEEDED("The peer did not answer. It has gone, is not connected yet, or cannot be reached."),
    /** The peer had no receive posted. */
    RNR_RETRY_EXCEEDED("The peer had no receive posted."),
    /** The peer answered too late. */
    RESPONSE_TIMEOUT("The peer answered too late."),
    /** The device failed. */
    FATAL_ERROR("The device failed."),
    /** The transport failed. */
    GENERAL_ERROR("The transport failed."),
    /** The provider gave a status that this release does not know. */
    UNKNOWN("The provider gave a status that this release does not know.");

    private static final CompletionStatus[] ALL = values();

    private final String meaning;

    CompletionStatus(String meaning) {
        this.meaning = meaning;
    }

    String meaning() {
        return meaning;
    }

    /** Allocates nothing. */
    static CompletionStatus ofCode(int code) {
        for (CompletionStatus status : ALL) {
            if (status.code() == code) {
                return status;
            }
        }
        return UNKNOWN;
    }

    /** Its number in C. */
    int code() {
        return switch (this) {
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
}
