package io.github.verbs4j;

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
    /** The peer could not carry out the request. */
    REMOTE_OPERATION_ERROR("The peer could not carry out the request."),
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

    private final String meaning;

    CompletionStatus(String meaning) {
        this.meaning = meaning;
    }

    String meaning() {
        return meaning;
    }
}
