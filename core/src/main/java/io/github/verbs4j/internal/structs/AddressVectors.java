package io.github.verbs4j.internal.structs;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.github.verbs4j.address.AddressVector;
import io.github.verbs4j.address.Gid;
import io.github.verbs4j.bindings.generated.ibv_ah_attr;
import io.github.verbs4j.bindings.generated.ibv_global_route;
import io.github.verbs4j.internal.Errors;
import io.github.verbs4j.internal.support.Errno;
import java.lang.foreign.MemorySegment;
import java.util.Optional;

/** Converts address vectors to and from {@code struct ibv_ah_attr}. */
public final class AddressVectors {
    private AddressVectors() {}

    public static void write(AddressVector path, MemorySegment attributes) {
        ibv_ah_attr.port_num(attributes, (byte) path.port());
        ibv_ah_attr.dlid(attributes, (short) path.lid());
        ibv_ah_attr.sl(attributes, (byte) path.serviceLevel());
        ibv_ah_attr.src_path_bits(attributes, (byte) path.sourcePathBits());
        ibv_ah_attr.static_rate(attributes, (byte) path.rateCode());
        if (path.isGlobal()) {
            ibv_ah_attr.is_global(attributes, (byte) 1);
            MemorySegment route = ibv_ah_attr.grh(attributes);
            ibv_global_route.dgid(route, MemorySegment.ofArray(path.gid().toBytes()));
            ibv_global_route.sgid_index(route, (byte) path.sourceGidIndex());
            ibv_global_route.traffic_class(route, (byte) path.trafficClass());
            ibv_global_route.hop_limit(route, (byte) path.hopLimit());
            ibv_global_route.flow_label(route, path.flowLabel());
        }
    }

    /** Nothing if no path has been set. */
    public static Optional<AddressVector> read(MemorySegment attributes) {
        int port = Byte.toUnsignedInt(ibv_ah_attr.port_num(attributes));
        if (port == 0) {
            return Optional.empty();
        }
        MemorySegment route = ibv_ah_attr.grh(attributes);
        Gid gid = Gid.of(ibv_global_route.dgid(route).toArray(JAVA_BYTE));
        AddressVector path = AddressVector.local(port, 0);
        if (ibv_ah_attr.is_global(attributes) != 0 && !gid.equals(Gid.ZERO)) {
            path = AddressVector.global(port, Byte.toUnsignedInt(ibv_global_route.sgid_index(route)), gid)
                    .withTrafficClass(Byte.toUnsignedInt(ibv_global_route.traffic_class(route)))
                    .withHopLimit(Byte.toUnsignedInt(ibv_global_route.hop_limit(route)))
                    .withFlowLabel(ibv_global_route.flow_label(route) & 0xfffff);
        }
        return Optional.of(path.withLid(Short.toUnsignedInt(ibv_ah_attr.dlid(attributes)))
                .withServiceLevel(ibv_ah_attr.sl(attributes) & 0xf)
                .withSourcePathBits(ibv_ah_attr.src_path_bits(attributes) & 0x7f)
                .withRateCode(Byte.toUnsignedInt(ibv_ah_attr.static_rate(attributes))));
    }

    /** Why a verb that takes {@code path} failed. On RoCE, the kernel looks up the next hop as it is given one. */
    public static String cause(long result, AddressVector path) {
        if (Errno.ETIMEDOUT.is(result)
                || Errno.EHOSTUNREACH.is(result)
                || Errno.ENETUNREACH.is(result)
                || Errno.ENODATA.is(result)) {
            return "there is no path to " + path + ". Check that "
                    + path.gid().toInetAddress().getHostAddress() + " answers a ping from that interface.";
        }
        return Errors.usualCause(result);
    }
}
