package io.github.verbs4j.cm;

import static io.github.verbs4j.bindings.generated.Constants.RDMA_CM_EVENT_MULTICAST_ERROR;
import static io.github.verbs4j.bindings.generated.Constants.RDMA_CM_EVENT_MULTICAST_JOIN;
import static io.github.verbs4j.bindings.generated.Constants.RDMA_PS_UDP;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.github.verbs4j.Destination;
import io.github.verbs4j.UdQueuePair;
import io.github.verbs4j.address.AddressVector;
import io.github.verbs4j.bindings.Memory;
import io.github.verbs4j.bindings.generated.rdma_cm_event;
import io.github.verbs4j.bindings.generated.rdma_cm_id;
import io.github.verbs4j.bindings.generated.rdma_conn_param;
import io.github.verbs4j.bindings.generated.rdma_ud_param;
import io.github.verbs4j.internal.Errors;
import io.github.verbs4j.internal.structs.AddressVectors;
import io.github.verbs4j.internal.support.Errno;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Optional;

/**
 * A copy of a {@code struct rdma_cm_event}.
 *
 * @param path for datagrams, the way to the peer or the group
 */
@SuppressWarnings("ArrayRecordComponent")
record CmEvent(
        int type,
        int status,
        byte[] privateData,
        int responderDepth,
        int initiatorDepth,
        Optional<AddressVector> path,
        int queuePairNumber,
        int queueKey) {

    static CmEvent read(MemorySegment event) {
        MemorySegment connected = rdma_cm_event.param.conn(rdma_cm_event.param(event));
        MemorySegment datagram = rdma_cm_event.param.ud(rdma_cm_event.param(event));
        int type = rdma_cm_event.event(event);
        boolean datagrams = Memory.getInt(rdma_cm_event.id(event).address() + rdma_cm_id.ps$offset()) == RDMA_PS_UDP();
        long data = rdma_conn_param.private_data(connected).address();
        // In a multicast event this pointer is the context that was given on joining, and not private data.
        int length = data == 0 || type == RDMA_CM_EVENT_MULTICAST_JOIN() || type == RDMA_CM_EVENT_MULTICAST_ERROR()
                ? 0
                : Byte.toUnsignedInt(rdma_conn_param.private_data_len(connected));
        return new CmEvent(
                type,
                rdma_cm_event.status(event),
                Memory.at(data, length).toArray(JAVA_BYTE),
                Byte.toUnsignedInt(rdma_conn_param.responder_resources(connected)),
                Byte.toUnsignedInt(rdma_conn_param.initiator_depth(connected)),
                datagrams ? AddressVectors.read(rdma_ud_param.ah_attr(datagram)) : Optional.empty(),
                rdma_ud_param.qp_num(datagram),
                rdma_ud_param.qkey(datagram));
    }

    /** What the kernel would report, had a call not failed at once with {@code result}. */
    static CmEvent failure(int type, int result) {
        return new CmEvent(type, result, new byte[0], 0, 0, Optional.empty(), 0, 0);
    }

    /** @throws ConnectionException unless it reports success, and is of one of these types */
    CmEvent requireSuccess(String verb, Object peer, int... types) {
        if (status != 0 || Arrays.stream(types).noneMatch(wanted -> wanted == type)) {
            throw ConnectionException.of(verb, peer, this);
        }
        return this;
    }

    /** Makes a destination for the queue pair or multicast group that this event describes. */
    Destination destination(UdQueuePair pair) {
        AddressVector way = path.orElseThrow(
                () -> Errors.failure(-Errno.EPROTO.value(), "rdma_get_cm_event", pair, "the answer names no path."));
        return pair.domain().createDestination(way, queuePairNumber & Destination.MULTICAST, queueKey);
    }
}
