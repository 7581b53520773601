package io.github.verbs4j.tool.devinfo;

import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import com.google.gson.JsonPrimitive;
import io.github.verbs4j.Context;
import io.github.verbs4j.DeviceAttributes;
import io.github.verbs4j.GidEntry;
import io.github.verbs4j.Port;
import io.github.verbs4j.address.Gid;
import io.github.verbs4j.tool.cli.JsonDocument;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** A device as a tree of facts, under the names that {@code ibv_devinfo -v} uses where it has them. */
public final class Description {
    private static final List<String> IDENTIFYING =
            List.of("hca_id", "node_guid", "sys_image_guid", "port_lid", "sm_lid", "gids");

    private static final Map<Integer, String> WIDTHS = Map.of(1, "1X", 2, "4X", 4, "8X", 8, "12X", 16, "2X");
    private static final Map<Integer, String> SPEEDS =
            Map.of(1, "2.5", 2, "5.0", 4, "10.0", 8, "10.0", 16, "14.0", 32, "25.0", 64, "50.0", 128, "100.0");
    private static final Map<Integer, String> PHYSICAL_STATES = Map.of(
            1,
            "SLEEP",
            2,
            "POLLING",
            3,
            "DISABLED",
            4,
            "TRAINING",
            5,
            "LINK_UP",
            6,
            "LINK_ERROR_RECOVERY",
            7,
            "PHY_TEST");

    private Description() {}

    static JsonObject of(Context context, List<Port> ports) {
        DeviceAttributes device = context.attributes();
        JsonObject facts = new JsonObject();
        facts.addProperty("hca_id", context.device().name());
        facts.addProperty("node_type", context.device().nodeType().name());
        facts.addProperty("fw_ver", device.firmwareVersion());
        facts.addProperty("node_guid", guid(context.device().guid()));
        facts.addProperty("sys_image_guid", guid(device.systemImageGuid()));
        facts.addProperty("vendor_id", hex(device.vendorId()));
        facts.addProperty("vendor_part_id", device.vendorPartId());
        facts.addProperty("hw_ver", hex(device.hardwareVersion()));
        facts.addProperty("phys_port_cnt", device.portCount());
        addLimits(facts, device);
        addFeatures(facts, device);
        facts.add("ports", JsonDocument.array(ports, Description::port));
        return facts;
    }

    /** The same without the names and addresses, which tell whose device it is. */
    public static JsonObject anonymous(Context context, Port port) {
        JsonObject facts = of(context, List.of(port));
        IDENTIFYING.forEach(facts::remove);
        IDENTIFYING.forEach(facts.getAsJsonArray("ports").get(0).getAsJsonObject()::remove);
        return facts;
    }

    private static void addLimits(JsonObject facts, DeviceAttributes device) {
        facts.addProperty("max_mr_size", hex(device.maxRegionSize()));
        facts.addProperty("page_size_cap", hex(device.pageSizes()));
        facts.addProperty("max_qp", device.maxQueuePairs());
        facts.addProperty("max_qp_wr", device.maxQueueDepth());
        facts.addProperty("max_sge", device.maxScatter());
        facts.addProperty("max_sge_rd", device.maxReadScatter());
        facts.addProperty("max_cq", device.maxCompletionQueues());
        facts.addProperty("max_cqe", device.maxCompletionQueueCapacity());
        facts.addProperty("max_mr", device.maxRegions());
        facts.addProperty("max_mw", device.maxWindows());
        facts.addProperty("max_pd", device.maxProtectionDomains());
        facts.addProperty("max_ah", device.maxAddressHandles());
        facts.addProperty("max_qp_rd_atom", device.maxResponderReadDepth());
        facts.addProperty("max_qp_init_rd_atom", device.maxInitiatorReadDepth());
        facts.addProperty("max_res_rd_atom", device.maxResponderResources());
        facts.addProperty("max_mcast_grp", device.maxMulticastGroups());
        facts.addProperty("max_mcast_qp_attach", device.maxMulticastAttachmentsPerGroup());
        facts.addProperty("max_total_mcast_qp_attach", device.maxMulticastAttachments());
        facts.addProperty("max_srq", device.maxSharedReceiveQueues());
        facts.addProperty("max_srq_wr", device.maxSharedReceiveDepth());
        facts.addProperty("max_srq_sge", device.maxSharedReceiveScatter());
        facts.addProperty("max_pkeys", device.maxPartitionKeys());
        facts.addProperty("local_ca_ack_delay", device.ackDelay());
    }

    private static void addFeatures(JsonObject facts, DeviceAttributes device) {
        facts.addProperty("device_cap_flags", hex(device.capabilityFlags()));
        facts.addProperty("atomics", device.supportsAtomics());
        facts.addProperty("memory_windows", device.supportsMemoryWindows());
        facts.addProperty("on_demand_paging", device.supportsOnDemandPaging());
        facts.add("rc_odp_operations", names(device.rcOnDemandOperations()));
        facts.add("uc_odp_operations", names(device.ucOnDemandOperations()));
        facts.add("ud_odp_operations", names(device.udOnDemandOperations()));
        facts.addProperty("flow_steering", device.supportsFlows());
        facts.addProperty("vlan_stripping", device.supportsVlanStripping());
        facts.addProperty("checksum_offload", device.supportsChecksums());
        facts.addProperty("completion_timestamp_mask", hex(device.timestampMask()));
        facts.addProperty("hca_core_clock_khz", device.clockKilohertz());
        facts.addProperty("hardware_rss", device.supportsRss());
        facts.addProperty("max_wq_type_rq", device.maxWorkQueues());
        facts.addProperty("max_rwq_indirection_tables", device.maxIndirectionTables());
        facts.addProperty("max_rwq_indirection_table_size", device.maxIndirectionTableSize());
        facts.addProperty("xrc", device.supportsXrc());
        facts.addProperty("srd", device.supportsSrd());
        facts.addProperty("srd_reads", device.supportsSrdReads());
        facts.addProperty("srd_writes", device.supportsSrdWrites());
        facts.addProperty("max_tso", device.maxSegmentedPayload());
        facts.addProperty("max_dm_size", device.deviceMemoryBytes());
        facts.addProperty("max_cq_moderation_count", device.maxModerationCount());
        facts.addProperty("qp_rate_limit_max_kbps", device.maxRateLimit());
        facts.add("rx_hash_fields", names(device.hashFields()));
    }

    private static JsonObject port(Port port) {
        JsonObject facts = new JsonObject();
        facts.addProperty("port", port.number());
        facts.addProperty("state", port.state().name());
        facts.addProperty("phys_state", PHYSICAL_STATES.get(port.physicalStateCode()));
        facts.addProperty("link_layer", port.linkLayer().name());
        facts.add("transports", names(port.transports()));
        facts.addProperty("max_mtu", port.maxMtu().bytes());
        facts.addProperty("active_mtu", port.activeMtu().bytes());
        facts.addProperty("active_width", WIDTHS.get(port.widthCode()));
        facts.addProperty(
                "active_speed", SPEEDS.containsKey(port.speedCode()) ? SPEEDS.get(port.speedCode()) + " Gbps" : null);
        facts.addProperty("max_msg_sz", port.maxMessageSize());
        facts.addProperty("port_cap_flags", hex(port.capabilityFlags()));
        facts.addProperty("port_lid", port.lid());
        facts.addProperty("port_lmc", port.lidMaskCount());
        facts.addProperty("sm_lid", port.subnetManagerLid());
        facts.addProperty("sm_sl", port.subnetManagerServiceLevel());
        facts.addProperty("subnet_timeout", port.subnetTimeout());
        facts.addProperty("max_vl_num_code", port.virtualLanesCode());
        facts.addProperty("bad_pkey_cntr", port.badPartitionKeyCount());
        facts.addProperty("qkey_viol_cntr", port.queueKeyViolationCount());
        facts.addProperty("pkey_tbl_len", port.partitionKeyTableLength());
        facts.addProperty("gid_tbl_len", port.gidTableLength());
        facts.addProperty(
                "default_gid_index", port.defaultGid().map(GidEntry::index).orElse(null));
        facts.add("gids", JsonDocument.array(port.gids(), Description::gid));
        return facts;
    }

    private static JsonObject gid(GidEntry entry) {
        Gid gid = entry.gid();
        JsonObject facts = new JsonObject();
        facts.addProperty("index", entry.index());
        facts.addProperty("gid", gid.toString());
        facts.addProperty("transport", entry.transport().name());
        facts.addProperty("ipv4", gid.isIpv4() ? gid.toInetAddress().getHostAddress() : null);
        facts.addProperty("interface", entry.networkInterface().orElse(null));
        return facts;
    }

    private static JsonArray names(Set<? extends Enum<?>> constants) {
        return JsonDocument.array(constants, constant -> new JsonPrimitive(constant.name()));
    }

    private static String guid(long guid) {
        return HexFormat.of().toHexDigits(guid).replaceAll("(.{4})(?!$)", "$1:");
    }

    private static String hex(int bits) {
        return hex(Integer.toUnsignedLong(bits));
    }

    /** As text, since many JSON readers keep only 53 bits of a number. */
    private static String hex(long bits) {
        return "0x" + Long.toHexString(bits);
    }
}
