package io.github.verbs4j;

import static io.github.verbs4j.bindings.generated.Constants.IBV_GID_TYPE_IB;
import static io.github.verbs4j.bindings.generated.Constants.IBV_GID_TYPE_ROCE_V1;
import static io.github.verbs4j.bindings.generated.Constants.IBV_GID_TYPE_ROCE_V2;
import static io.github.verbs4j.bindings.generated.Constants.IBV_NODE_CA;
import static io.github.verbs4j.bindings.generated.Constants.IBV_NODE_RNIC;
import static io.github.verbs4j.bindings.generated.Constants.IBV_NODE_ROUTER;
import static io.github.verbs4j.bindings.generated.Constants.IBV_NODE_SWITCH;
import static io.github.verbs4j.bindings.generated.Constants.IBV_NODE_USNIC;
import static io.github.verbs4j.bindings.generated.Constants.IBV_NODE_USNIC_UDP;
import static io.github.verbs4j.bindings.generated.Constants.IBV_TRANSPORT_IB;
import static io.github.verbs4j.bindings.generated.Constants.IBV_TRANSPORT_IWARP;
import static io.github.verbs4j.bindings.generated.Constants.IBV_TRANSPORT_USNIC;
import static io.github.verbs4j.bindings.generated.Constants.IBV_TRANSPORT_USNIC_UDP;

import io.github.verbs4j.address.Transport;
import io.github.verbs4j.bindings.Ibv;
import io.github.verbs4j.bindings.Memory;
import io.github.verbs4j.bindings.generated.ibv_device;
import io.github.verbs4j.internal.Sysfs;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** An RDMA device of this host: {@code struct ibv_device}. It holds nothing open. */
public final class Device {
    /** What kind of node a device is: {@code enum ibv_node_type}. */
    public enum NodeType {
        /** An InfiniBand or RoCE adapter. */
        CHANNEL_ADAPTER,
        /** An InfiniBand switch. */
        SWITCH,
        /** An InfiniBand router. */
        ROUTER,
        /** An iWARP adapter. */
        RNIC,
        /** Cisco's usNIC. */
        USNIC,
        /** Anything else. */
        UNKNOWN
    }

    private final String name;
    private final long guid;
    private final int nodeType;
    private final int transportType;
    private final Path node;

    Device(long pointer) {
        name = Sysfs.nameOf(pointer);
        guid = Long.reverseBytes(Ibv.getDeviceGuid(pointer));
        nodeType = Memory.getInt(pointer + ibv_device.node_type$offset());
        transportType = Memory.getInt(pointer + ibv_device.transport_type$offset());
        node = Sysfs.nodeOf(pointer);
    }

    /** The kernel's name for it when it was listed, such as {@code mlx5_0}. */
    public String name() {
        return name;
    }

    /** The node GUID, as a number that prints as {@code ibv_devices} shows it. */
    public long guid() {
        return guid;
    }

    /** What kind of node it is. */
    public NodeType nodeType() {
        return Map.of(
                        IBV_NODE_CA(),
                        NodeType.CHANNEL_ADAPTER,
                        IBV_NODE_SWITCH(),
                        NodeType.SWITCH,
                        IBV_NODE_ROUTER(),
                        NodeType.ROUTER,
                        IBV_NODE_RNIC(),
                        NodeType.RNIC,
                        IBV_NODE_USNIC(),
                        NodeType.USNIC,
                        IBV_NODE_USNIC_UDP(),
                        NodeType.USNIC)
                .getOrDefault(nodeType, NodeType.UNKNOWN);
    }

    /** Whether the kernel's connection manager serves it. It does not serve EFA or usNIC, which have no RC. */
    public boolean hasConnectionManager() {
        return transportType == IBV_TRANSPORT_IB() || transportType == IBV_TRANSPORT_IWARP();
    }

    /** Opens it, even if it has been renamed since: {@code ibv_open_device}. */
    public Context open() {
        return Verbs.open(currentName());
    }

    /** The transport of one of its GIDs. */
    Transport transport(int gidType, LinkLayer linkLayer) {
        if (transportType == IBV_TRANSPORT_IWARP()) {
            return Transport.IWARP;
        }
        if (transportType == IBV_TRANSPORT_USNIC() || transportType == IBV_TRANSPORT_USNIC_UDP()) {
            return Transport.USNIC;
        }
        if (transportType != IBV_TRANSPORT_IB()) {
            return Transport.UNKNOWN;
        }
        if (linkLayer != LinkLayer.ETHERNET) {
            return Transport.INFINIBAND;
        }
        return Map.of(
                        IBV_GID_TYPE_IB(),
                        Transport.ROCE_V1,
                        IBV_GID_TYPE_ROCE_V1(),
                        Transport.ROCE_V1,
                        IBV_GID_TYPE_ROCE_V2(),
                        Transport.ROCE_V2)
                .getOrDefault(gidType, Transport.UNKNOWN);
    }

    /** Its folder in sysfs now. */
    Path sysfs() {
        return folderOf(currentName());
    }

    /** The kernel gives a removed device's node to the next one, so another name counts only with the same GUID. */
    private String currentName() {
        return Sysfs.read(node.resolve("ibdev"))
                .filter(now -> now.equals(name) || hasOwnGuid(folderOf(now)))
                .orElse(name);
    }

    private boolean hasOwnGuid(Path folder) {
        String written = Sysfs.read(folder.resolve("node_guid")).orElse("");
        return written.replace(":", "").equals(HexFormat.of().toHexDigits(guid));
    }

    private Path folderOf(String deviceName) {
        return node.resolveSibling("../infiniband").normalize().resolve(deviceName);
    }

    /** Whether it is the same device, under whatever name. */
    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Device device && node.equals(device.node) && guid == device.guid;
    }

    @Override
    public int hashCode() {
        return node.hashCode();
    }

    @Override
    public String toString() {
        return name;
    }
}
