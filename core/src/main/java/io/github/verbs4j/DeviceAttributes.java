package io.github.verbs4j;

import static io.github.verbs4j.bindings.generated.Constants.IBV_ATOMIC_NONE;
import static io.github.verbs4j.bindings.generated.Constants.IBV_DEVICE_MANAGED_FLOW_STEERING;
import static io.github.verbs4j.bindings.generated.Constants.IBV_DEVICE_MEM_WINDOW_TYPE_2A;
import static io.github.verbs4j.bindings.generated.Constants.IBV_DEVICE_MEM_WINDOW_TYPE_2B;
import static io.github.verbs4j.bindings.generated.Constants.IBV_DEVICE_XRC;
import static io.github.verbs4j.bindings.generated.Constants.IBV_ODP_SUPPORT;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QPT_RAW_PACKET;
import static io.github.verbs4j.bindings.generated.Constants.IBV_RAW_PACKET_CAP_CVLAN_STRIPPING;
import static io.github.verbs4j.bindings.generated.Constants.IBV_RAW_PACKET_CAP_IP_CSUM;
import static io.github.verbs4j.bindings.generated.Constants.IBV_RX_HASH_FUNC_TOEPLITZ;

import io.github.verbs4j.bindings.InlineVerbs;
import io.github.verbs4j.bindings.generated.ibv_cq_moderation_caps;
import io.github.verbs4j.bindings.generated.ibv_device_attr;
import io.github.verbs4j.bindings.generated.ibv_device_attr_ex;
import io.github.verbs4j.bindings.generated.ibv_odp_caps;
import io.github.verbs4j.bindings.generated.ibv_odp_caps.per_transport_caps;
import io.github.verbs4j.bindings.generated.ibv_packet_pacing_caps;
import io.github.verbs4j.bindings.generated.ibv_rss_caps;
import io.github.verbs4j.bindings.generated.ibv_tso_caps;
import io.github.verbs4j.flow.HashField;
import io.github.verbs4j.internal.Errors;
import io.github.verbs4j.internal.path.Provider;
import io.github.verbs4j.internal.provider.Providers;
import io.github.verbs4j.internal.queuepair.QueuePairType;
import io.github.verbs4j.internal.structs.HashFields;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Collections;
import java.util.EnumSet;
import java.util.Set;
import java.util.function.ToIntFunction;

/** A device's identity, limits and features: {@code struct ibv_device_attr_ex}. */
public final class DeviceAttributes {
    final Provider provider;

    private final MemorySegment extended;
    private final MemorySegment basic;

    private DeviceAttributes(MemorySegment extended, Provider provider) {
        this.provider = provider;
        this.extended = extended;
        basic = ibv_device_attr_ex.orig_attr(extended);
    }

    static DeviceAttributes query(long context, Device device) {
        MemorySegment attributes = ibv_device_attr_ex.allocate(Arena.ofAuto());
        Errors.check(InlineVerbs.queryDeviceEx(context, attributes), "ibv_query_device_ex", device);
        boolean iwarp = device.nodeType() == Device.NodeType.RNIC;
        return new DeviceAttributes(attributes, Providers.of(context, device, attributes, iwarp));
    }

    /** {@code fw_ver}. */
    public String firmwareVersion() {
        return ibv_device_attr.fw_ver(basic).getString(0);
    }

    /** {@code sys_image_guid}, which the devices of one card share. */
    public long systemImageGuid() {
        return Long.reverseBytes(ibv_device_attr.sys_image_guid(basic));
    }

    /** The maker: {@code vendor_id}. */
    public int vendorId() {
        return ibv_device_attr.vendor_id(basic);
    }

    /** The model: {@code vendor_part_id}. */
    public int vendorPartId() {
        return ibv_device_attr.vendor_part_id(basic);
    }

    /** The revision: {@code hw_ver}. */
    public int hardwareVersion() {
        return ibv_device_attr.hw_ver(basic);
    }

    /** How many ports it has: {@code phys_port_cnt}. */
    public int portCount() {
        return Byte.toUnsignedInt(ibv_device_attr.phys_port_cnt(basic));
    }

    /** The largest memory region, unsigned: {@code max_mr_size}. */
    public long maxRegionSize() {
        return ibv_device_attr.max_mr_size(basic);
    }

    /** A bit for each page size that it can map: {@code page_size_cap}. */
    public long pageSizes() {
        return ibv_device_attr.page_size_cap(basic);
    }

    /** The most queue pairs: {@code max_qp}. */
    public int maxQueuePairs() {
        return ibv_device_attr.max_qp(basic);
    }

    /** The deepest send or receive queue: {@code max_qp_wr}. */
    public int maxQueueDepth() {
        return ibv_device_attr.max_qp_wr(basic);
    }

    /** The longest scatter list: {@code max_sge}. */
    public int maxScatter() {
        return ibv_device_attr.max_sge(basic);
    }

    /** The longest scatter list of a read: {@code max_sge_rd}. */
    public int maxReadScatter() {
        return ibv_device_attr.max_sge_rd(basic);
    }

    /** The most completion queues: {@code max_cq}. */
    public int maxCompletionQueues() {
        return ibv_device_attr.max_cq(basic);
    }

    /** The largest completion queue: {@code max_cqe}. */
    public int maxCompletionQueueCapacity() {
        return ibv_device_attr.max_cqe(basic);
    }

    /** The most memory regions: {@code max_mr}. */
    public int maxRegions() {
        return ibv_device_attr.max_mr(basic);
    }

    /** The most memory windows: {@code max_mw}. */
    public int maxWindows() {
        return ibv_device_attr.max_mw(basic);
    }

    /** The most protection domains: {@code max_pd}. */
    public int maxProtectionDomains() {
        return ibv_device_attr.max_pd(basic);
    }

    /** The most address handles: {@code max_ah}. */
    public int maxAddressHandles() {
        return ibv_device_attr.max_ah(basic);
    }

    /** The most reads and atomics that a queue pair serves at a time: {@code max_qp_rd_atom}. */
    public int maxResponderReadDepth() {
        return ibv_device_attr.max_qp_rd_atom(basic);
    }

    /** The most reads and atomics that a queue pair has in flight: {@code max_qp_init_rd_atom}. */
    public int maxInitiatorReadDepth() {
        return ibv_device_attr.max_qp_init_rd_atom(basic);
    }

    /** The most reads and atomics that the device serves at a time: {@code max_res_rd_atom}. */
    public int maxResponderResources() {
        return ibv_device_attr.max_res_rd_atom(basic);
    }

    /** The most multicast groups: {@code max_mcast_grp}. */
    public int maxMulticastGroups() {
        return ibv_device_attr.max_mcast_grp(basic);
    }

    /** The most queue pairs in one multicast group: {@code max_mcast_qp_attach}. */
    public int maxMulticastAttachmentsPerGroup() {
        return ibv_device_attr.max_mcast_qp_attach(basic);
    }

    /** The most queue pairs in all multicast groups: {@code max_total_mcast_qp_attach}. */
    public int maxMulticastAttachments() {
        return ibv_device_attr.max_total_mcast_qp_attach(basic);
    }

    /** The most shared receive queues: {@code max_srq}. */
    public int maxSharedReceiveQueues() {
        return ibv_device_attr.max_srq(basic);
    }

    /** The deepest shared receive queue: {@code max_srq_wr}. */
    public int maxSharedReceiveDepth() {
        return ibv_device_attr.max_srq_wr(basic);
    }

    /** The longest scatter list of a shared receive: {@code max_srq_sge}. */
    public int maxSharedReceiveScatter() {
        return ibv_device_attr.max_srq_sge(basic);
    }

    /** The most P_Keys: {@code max_pkeys}. */
    public int maxPartitionKeys() {
        return Short.toUnsignedInt(ibv_device_attr.max_pkeys(basic));
    }

    /** The n of 4.096 µs × 2^n that it may take to acknowledge: {@code local_ca_ack_delay}. */
    public int ackDelay() {
        return Byte.toUnsignedInt(ibv_device_attr.local_ca_ack_delay(basic));
    }

    /** The feature bits as C has them: {@code device_cap_flags}. */
    public int capabilityFlags() {
        return ibv_device_attr.device_cap_flags(basic);
    }

    /** The bits of a timestamp that count: {@code completion_timestamp_mask}. */
    public long timestampMask() {
        return ibv_device_attr_ex.completion_timestamp_mask(extended);
    }

    /** The rate of the device clock, or 0: {@code hca_core_clock}. */
    public long clockKilohertz() {
        return ibv_device_attr_ex.hca_core_clock(extended);
    }

    /** The most work queues: {@code max_wq_type_rq}. */
    public int maxWorkQueues() {
        return ibv_device_attr_ex.max_wq_type_rq(extended);
    }

    /** The most indirection tables: {@code max_rwq_indirection_tables}. */
    public int maxIndirectionTables() {
        return ibv_rss_caps.max_rwq_indirection_tables(rss());
    }

    /** The largest indirection table: {@code max_rwq_indirection_table_size}. */
    public int maxIndirectionTableSize() {
        return ibv_rss_caps.max_rwq_indirection_table_size(rss());
    }

    /** The largest count of {@link CompletionQueue#moderate}, or 0 if it has no moderation: {@code max_cq_count}. */
    public int maxModerationCount() {
        return Short.toUnsignedInt(ibv_cq_moderation_caps.max_cq_count(ibv_device_attr_ex.cq_mod_caps(extended)));
    }

    /** The longest period of {@link CompletionQueue#moderate}: {@code max_cq_period}. */
    public Duration maxModerationPeriod() {
        short microseconds = ibv_cq_moderation_caps.max_cq_period(ibv_device_attr_ex.cq_mod_caps(extended));
        return Duration.of(Short.toUnsignedInt(microseconds), ChronoUnit.MICROS);
    }

    /** The lowest rate of {@link QueuePair#limitRate}, in kbit/s: {@code qp_rate_limit_min}. */
    public int minRateLimit() {
        return ibv_packet_pacing_caps.qp_rate_limit_min(pacing());
    }

    /**
     * The highest rate of {@link QueuePair#limitRate}, in kbit/s, or 0 if it has no pacing: {@code qp_rate_limit_max}.
     */
    public int maxRateLimit() {
        return (int)
                Math.min(Integer.toUnsignedLong(ibv_packet_pacing_caps.qp_rate_limit_max(pacing())), Integer.MAX_VALUE);
    }

    /** Whether fetch-and-add and compare-and-swap work. */
    public boolean supportsAtomics() {
        return ibv_device_attr.atomic_cap(basic) != IBV_ATOMIC_NONE();
    }

    /** Whether it has type 2 {@linkplain MemoryWindow memory windows}. */
    public boolean supportsMemoryWindows() {
        return (capabilityFlags() & (IBV_DEVICE_MEM_WINDOW_TYPE_2A() | IBV_DEVICE_MEM_WINDOW_TYPE_2B())) != 0;
    }

    /** How much {@linkplain ProtectionDomain#allocateOnDevice memory of its own} it has: {@code max_dm_size}. */
    public long deviceMemoryBytes() {
        return ibv_device_attr_ex.max_dm_size(extended);
    }

    /** Whether regions can be {@link Access#ON_DEMAND}. Which requests may name them depends on the queue pair. */
    public boolean supportsOnDemandPaging() {
        return (ibv_odp_caps.general_caps(ibv_device_attr_ex.odp_caps(extended)) & IBV_ODP_SUPPORT()) != 0;
    }

    /** What an {@link RcQueuePair} can do with an on-demand region: {@code rc_odp_caps}. */
    public Set<OnDemandOperation> rcOnDemandOperations() {
        return onDemandOperations(per_transport_caps::rc_odp_caps);
    }

    /** What a {@link UcQueuePair} can do with an on-demand region: {@code uc_odp_caps}. */
    public Set<OnDemandOperation> ucOnDemandOperations() {
        return onDemandOperations(per_transport_caps::uc_odp_caps);
    }

    /** What a {@link UdQueuePair} can do with an on-demand region: {@code ud_odp_caps}. */
    public Set<OnDemandOperation> udOnDemandOperations() {
        return onDemandOperations(per_transport_caps::ud_odp_caps);
    }

    private Set<OnDemandOperation> onDemandOperations(ToIntFunction<MemorySegment> field) {
        int bits = field.applyAsInt(ibv_odp_caps.per_transport_caps(ibv_device_attr_ex.odp_caps(extended)));
        Set<OnDemandOperation> operations = EnumSet.allOf(OnDemandOperation.class);
        operations.removeIf(operation -> (bits & operation.code()) == 0);
        return Collections.unmodifiableSet(operations);
    }

    /** Whether it has {@linkplain XrcQueuePair extended reliable connections}. */
    public boolean supportsXrc() {
        return (capabilityFlags() & IBV_DEVICE_XRC()) != 0;
    }

    /** Whether it has {@linkplain SrdQueuePair SRD queue pairs}, as Amazon's EFA does. */
    public boolean supportsSrd() {
        return provider.srd().whyNone() == null;
    }

    /** Whether those can read. */
    public boolean supportsSrdReads() {
        return provider.srd().whyNoReads() == null;
    }

    /** Whether those can write. That also needs rdma-core 46. */
    public boolean supportsSrdWrites() {
        return provider.srd().whyNoWrites() == null;
    }

    /**
     * Whether a queue pair can be used again after a {@linkplain QueuePair#reset reset}. On irdma and EFA it cannot.
     */
    public boolean supportsReuseAfterReset() {
        return provider.reusesQueuePairs();
    }

    /**
     * Whether the adapter is known to carry out a {@link SendFlags#FENCE} on a read by itself. Elsewhere the library
     * may have to hold the read back, which takes longer than waiting for the earlier ones.
     */
    public boolean supportsFastFence() {
        return provider.fencesReadsItself();
    }

    /** The longest payload of a {@link RawPacketQueuePair#sendSegmented}, or 0 if it has none: {@code max_tso}. */
    public int maxSegmentedPayload() {
        MemorySegment caps = ibv_device_attr_ex.tso_caps(extended);
        return (ibv_tso_caps.supported_qpts(caps) & (1 << IBV_QPT_RAW_PACKET())) == 0 ? 0 : ibv_tso_caps.max_tso(caps);
    }

    /** Whether it has {@linkplain Flow flow rules}, and so can receive on raw packet queue pairs. */
    public boolean supportsFlows() {
        return (capabilityFlags() & IBV_DEVICE_MANAGED_FLOW_STEERING()) != 0;
    }

    /** Whether completions can carry {@link CompletionField#TIMESTAMP}. */
    public boolean supportsTimestamps() {
        return timestampMask() != 0;
    }

    /** Whether it can move a frame's VLAN tag into {@link CompletionField#VLAN}. */
    public boolean supportsVlanStripping() {
        return (ibv_device_attr_ex.raw_packet_caps(extended) & IBV_RAW_PACKET_CAP_CVLAN_STRIPPING()) != 0;
    }

    /** Whether it checks the checksums of the frames that it receives. */
    public boolean supportsChecksums() {
        return (ibv_device_attr_ex.raw_packet_caps(extended) & IBV_RAW_PACKET_CAP_IP_CSUM()) != 0;
    }

    /** Whether it has {@linkplain RssQueuePair RSS queue pairs} with the Toeplitz hash. */
    public boolean supportsRss() {
        return maxWorkQueues() > 0
                && (ibv_rss_caps.supported_qpts(rss()) & 1 << IBV_QPT_RAW_PACKET()) != 0
                && (ibv_rss_caps.rx_hash_function(rss()) & IBV_RX_HASH_FUNC_TOEPLITZ()) != 0;
    }

    /** The fields that it can hash. */
    public Set<HashField> hashFields() {
        Set<HashField> fields = EnumSet.allOf(HashField.class);
        fields.removeIf(field -> (ibv_rss_caps.rx_hash_fields_mask(rss()) & HashFields.bit(field)) == 0);
        return Collections.unmodifiableSet(fields);
    }

    boolean paces(QueuePairType type) {
        return (ibv_packet_pacing_caps.supported_qpts(pacing()) & 1 << type.code()) != 0;
    }

    private MemorySegment pacing() {
        return ibv_device_attr_ex.packet_pacing_caps(extended);
    }

    private MemorySegment rss() {
        return ibv_device_attr_ex.rss_caps(extended);
    }
}
