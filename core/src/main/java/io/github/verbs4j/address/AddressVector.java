package io.github.verbs4j.address;

import static java.util.Objects.requireNonNull;

import io.github.verbs4j.internal.StaticRates;
import io.github.verbs4j.internal.support.Ranges;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The way to a destination from a local port: {@code struct ibv_ah_attr}. Immutable; each {@code with} gives a copy.
 */
public final class AddressVector {
    private static final int DEFAULT_HOP_LIMIT = 64;

    private final int port;
    private final int lid;
    private final Gid gid;
    private final int sourceGidIndex;
    private final int serviceLevel;
    private final int trafficClass;
    private final int hopLimit;
    private final int flowLabel;
    private final int sourcePathBits;
    private final int rateCode;

    private AddressVector(
            int port,
            int lid,
            Gid gid,
            int sourceGidIndex,
            int serviceLevel,
            int trafficClass,
            int hopLimit,
            int flowLabel,
            int sourcePathBits,
            int rateCode) {
        this.port = Ranges.check("A port number", port, 1, 255);
        this.lid = Ranges.check("A LID", lid, 0, 0xffff);
        this.gid = requireNonNull(gid, "gid");
        this.sourceGidIndex = Ranges.check("A GID index", sourceGidIndex, 0, 255);
        this.serviceLevel = Ranges.check("A service level", serviceLevel, 0, 15);
        this.trafficClass = Ranges.check("A traffic class", trafficClass, 0, 255);
        this.hopLimit = Ranges.check("A hop limit", hopLimit, 0, 255);
        this.flowLabel = Ranges.check("A flow label", flowLabel, 0, (1 << 20) - 1);
        this.sourcePathBits = Ranges.check("The source path bits", sourcePathBits, 0, 127);
        this.rateCode = Ranges.check("A rate code", rateCode, 0, 255);
    }

    /** To a LID in the same InfiniBand subnet, with no global route header. */
    public static AddressVector local(int port, int lid) {
        return new AddressVector(port, lid, Gid.ZERO, 0, 0, 0, DEFAULT_HOP_LIMIT, 0, 0, 0);
    }

    /**
     * To a GID, from the port's GID at {@code sourceGidIndex}, whose type decides the transport. RoCE needs this form.
     */
    public static AddressVector global(int port, int sourceGidIndex, Gid destination) {
        if (destination.equals(Gid.ZERO)) {
            throw new IllegalArgumentException("The destination has no GID, and a global route needs one");
        }
        return new AddressVector(port, 0, destination, sourceGidIndex, 0, 0, DEFAULT_HOP_LIMIT, 0, 0, 0);
    }

    /** With a destination LID, which InfiniBand needs on a global route too. */
    public AddressVector withLid(int value) {
        return new AddressVector(
                port,
                value,
                gid,
                sourceGidIndex,
                serviceLevel,
                trafficClass,
                hopLimit,
                flowLabel,
                sourcePathBits,
                rateCode);
    }

    /** With a service level; on RoCE, the Ethernet priority. */
    public AddressVector withServiceLevel(int value) {
        return new AddressVector(
                port, lid, gid, sourceGidIndex, value, trafficClass, hopLimit, flowLabel, sourcePathBits, rateCode);
    }

    /** With a traffic class; on RoCE v2, DSCP in the upper six bits. */
    public AddressVector withTrafficClass(int value) {
        return new AddressVector(
                port, lid, gid, sourceGidIndex, serviceLevel, value, hopLimit, flowLabel, sourcePathBits, rateCode);
    }

    /** With a hop limit; 64 by default. On RoCE, the kernel puts that of the IP route in its place. */
    public AddressVector withHopLimit(int value) {
        return new AddressVector(
                port, lid, gid, sourceGidIndex, serviceLevel, trafficClass, value, flowLabel, sourcePathBits, rateCode);
    }

    /** With a flow label, from which RoCE v2 derives the UDP source port. */
    public AddressVector withFlowLabel(int value) {
        return new AddressVector(
                port, lid, gid, sourceGidIndex, serviceLevel, trafficClass, hopLimit, value, sourcePathBits, rateCode);
    }

    /**
     * With the low bits of the LID that packets come from, on an InfiniBand port with several: {@code src_path_bits}.
     */
    public AddressVector withSourcePathBits(int value) {
        return new AddressVector(
                port, lid, gid, sourceGidIndex, serviceLevel, trafficClass, hopLimit, flowLabel, value, rateCode);
    }

    /** With the highest rate that the path carries, as an {@code enum ibv_rate}; by default 0, the port's own. */
    public AddressVector withRateCode(int value) {
        return new AddressVector(
                port, lid, gid, sourceGidIndex, serviceLevel, trafficClass, hopLimit, flowLabel, sourcePathBits, value);
    }

    /**
     * As {@link #withRateCode}, for one of InfiniBand's link rates: 2.5, 5, 10, 14, 20, 25, 28, 30, 40, 50, 56, 60, 80,
     * 100 and so on. The device spaces out its packets to match. One that lacks the rate picks another, and soft-RoCE
     * ignores it.
     */
    public AddressVector withStaticRate(double gigabitsPerSecond) {
        return withRateCode(StaticRates.code(gigabitsPerSecond));
    }

    /** The local port. */
    public int port() {
        return port;
    }

    /** The destination LID. */
    public int lid() {
        return lid;
    }

    /** Whether packets carry a global route header. */
    public boolean isGlobal() {
        return !gid.equals(Gid.ZERO);
    }

    /** The destination GID; zero unless the route is global. */
    public Gid gid() {
        return gid;
    }

    /** The index of the source GID. */
    public int sourceGidIndex() {
        return sourceGidIndex;
    }

    /** The service level. */
    public int serviceLevel() {
        return serviceLevel;
    }

    /** The traffic class. */
    public int trafficClass() {
        return trafficClass;
    }

    /** The hop limit. */
    public int hopLimit() {
        return hopLimit;
    }

    /** The flow label. */
    public int flowLabel() {
        return flowLabel;
    }

    /** The low bits of the source LID. */
    public int sourcePathBits() {
        return sourcePathBits;
    }

    /** The highest rate: {@code static_rate}. */
    public int rateCode() {
        return rateCode;
    }

    private List<Object> parts() {
        return List.of(
                port,
                lid,
                gid,
                sourceGidIndex,
                serviceLevel,
                trafficClass,
                hopLimit,
                flowLabel,
                sourcePathBits,
                rateCode);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof AddressVector that && parts().equals(that.parts());
    }

    @Override
    public int hashCode() {
        return parts().hashCode();
    }

    @Override
    public String toString() {
        return (isGlobal() ? "GID " + gid + " from GID index " + sourceGidIndex : "LID " + lid) + " on port " + port;
    }
}
