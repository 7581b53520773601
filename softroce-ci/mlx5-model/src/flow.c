/* Turns flow specifications into a rule, refusing what the kernel and the mlx5 driver refuse. */
#include "flow.h"

#include <linux/if_ether.h>
#include <netinet/in.h>

#include "command.h"
#include "fabric.h"
#include "queue.h"
#include "settings.h"

enum { MAX_SPECIFICATIONS = 10 };

union filter {
  struct ib_uverbs_flow_eth_filter ethernet;
  struct ib_uverbs_flow_ipv4_filter ipv4;
  struct ib_uverbs_flow_ipv6_filter ipv6;
  struct ib_uverbs_flow_tcp_udp_filter ports;
};

static void match_bytes(uint8_t *rule_value, uint8_t *rule_mask, const void *value, const void *mask, size_t size) {
  memcpy(rule_mask, mask, size);
  for (size_t i = 0; i < size; i++) rule_value[i] = ((const uint8_t *)value)[i] & rule_mask[i];
}

/* Makes `field` of the rule match `member` of the filters `value` and `mask`. */
#define MATCH(field, member)                                                                              \
  match_bytes((uint8_t *)&rule->value.field, (uint8_t *)&rule->mask.field, &value->member, &mask->member, \
              sizeof mask->member)

static int match_protocol(struct rule *rule, uint8_t value, uint8_t mask) {
  if (!mask) return 0;
  if (rule->mask.protocol && (rule->mask.protocol != mask || rule->value.protocol != (value & mask))) {
    return refuse(EINVAL, "the specifications name two IP protocols");
  }
  rule->mask.protocol = mask;
  rule->value.protocol = value & mask;
  return 0;
}

static void match_ip_version(struct rule *rule, uint8_t version) {
  rule->mask.ip_version = 0xff;
  rule->value.ip_version = version;
}

static int add_filter(struct rule *rule, uint32_t type, const union filter *value, const union filter *mask) {
  switch (type) {
  case IBV_FLOW_SPEC_ETH:
    MATCH(destination_mac, ethernet.dst_mac);
    MATCH(source_mac, ethernet.src_mac);
    MATCH(ether_type, ethernet.ether_type);
    MATCH(vlan, ethernet.vlan_tag);
    rule->value.has_vlan = rule->mask.has_vlan = mask->ethernet.vlan_tag != 0;
    return 0;
  case IBV_FLOW_SPEC_IPV4:
    if (has_quirk(MODEL_MLX4_FLOWS) && (mask->ipv4.proto || mask->ipv4.tos))
      return refuse(EINVAL, "of IPv4 mlx4 matches only the addresses");
    if (mask->ipv4.ttl || mask->ipv4.flags) return refuse(EOPNOTSUPP, "the driver matches neither TTL nor IPv4 flags");
    match_ip_version(rule, 4);
    MATCH(source_ip, ipv4.src_ip);
    MATCH(destination_ip, ipv4.dst_ip);
    MATCH(traffic_class, ipv4.tos);
    return match_protocol(rule, value->ipv4.proto, mask->ipv4.proto);
  case IBV_FLOW_SPEC_IPV6:
    if (be32toh(value->ipv6.flow_label | mask->ipv6.flow_label) >> 20) return refuse(EINVAL, "a label has 20 bits");
    if (mask->ipv6.hop_limit) return refuse(EOPNOTSUPP, "the driver does not match the hop limit");
    match_ip_version(rule, 6);
    MATCH(source_ip, ipv6.src_ip);
    MATCH(destination_ip, ipv6.dst_ip);
    MATCH(traffic_class, ipv6.traffic_class);
    MATCH(flow_label, ipv6.flow_label);
    return match_protocol(rule, value->ipv6.next_hdr, mask->ipv6.next_hdr);
  case IBV_FLOW_SPEC_TCP:
  case IBV_FLOW_SPEC_UDP:
    MATCH(source_port, ports.src_port);
    MATCH(destination_port, ports.dst_port);
    return match_protocol(rule, type == IBV_FLOW_SPEC_TCP ? IPPROTO_TCP : IPPROTO_UDP, 0xff);
  default:
    return refuse(EOPNOTSUPP, "specifications of type %#x are not modelled", type);
  }
}

static bool mlx4_has(uint32_t type) {
  return type == IBV_FLOW_SPEC_ETH || type == IBV_FLOW_SPEC_IPV4 || type == IBV_FLOW_SPEC_TCP ||
         type == IBV_FLOW_SPEC_UDP;
}

/* A value and then a mask. Older layouts are shorter, which is all that tells IPV4 from IPV4_EXT. */
static void read_filters(const struct ib_uverbs_flow_spec_hdr *header, union filter *value, union filter *mask) {
  size_t size = (header->size - sizeof *header) / 2;
  memcpy(memset(value, 0, sizeof *value), header + 1, MIN(size, sizeof *value));
  memcpy(memset(mask, 0, sizeof *mask), (const char *)(header + 1) + size, MIN(size, sizeof *mask));
}

static int add_specification(struct rule *rule, const struct ib_uverbs_flow_spec_hdr *header) {
  if (has_quirk(MODEL_MLX4_FLOWS) && !mlx4_has(header->type))
    return refuse(EINVAL, "mlx4 has no specifications of type %#x", header->type);
  if (header->type == IBV_FLOW_SPEC_ACTION_DROP) {
    rule->drops = true;
    return 0;
  }
  if (header->type == IBV_FLOW_SPEC_ACTION_TAG) {
    rule->has_tag = true;
    rule->tag = ((const struct ib_uverbs_flow_spec_action_tag *)header)->tag_id;
    return rule->tag > LOW_24_BITS ? refuse(EINVAL, "a flow tag has 24 bits") : 0;
  }
  if (header->type == IBV_FLOW_SPEC_ACTION_COUNT) {
    if (rule->counts) return refuse(EINVAL, "a flow has one set of counters at most");
    rule->counts = true;
    rule->counters_handle = ((const struct ib_uverbs_flow_spec_action_count *)header)->handle;
    return 0;
  }
  union filter value, mask;
  read_filters(header, &value, &mask);
  return add_filter(rule, header->type, &value, &mask);
}

static int check_ether_type(const struct rule *rule) {
  uint16_t mask = rule->mask.ether_type[0] << 8 | rule->mask.ether_type[1];
  uint16_t type = rule->value.ether_type[0] << 8 | rule->value.ether_type[1];
  if (!mask || !rule->mask.ip_version) return 0;
  bool agrees =
      type == (rule->value.ip_version == 4 ? ETH_P_IP : ETH_P_IPV6) || type == ETH_P_MPLS_UC || type == ETH_P_MPLS_MC;
  return mask == 0xffff && agrees ? 0 : refuse(EINVAL, "the EtherType does not fit the IP specification");
}

/* The driver looks at the first specification only. */
static bool is_multicast_only(const struct ib_uverbs_flow_attr *attributes) {
  if (!attributes->num_of_specs) return false;
  const struct ib_uverbs_flow_spec_hdr *first = attributes->flow_specs;
  union filter value, mask;
  read_filters(first, &value, &mask);
  if (first->type == IBV_FLOW_SPEC_IPV4) return be32toh(value.ipv4.dst_ip) >> 28 == 0xe;
  return first->type == IBV_FLOW_SPEC_ETH && value.ethernet.dst_mac[0] & mask.ethernet.dst_mac[0] & 1;
}

static int build_normal_rule(struct rule *rule, const struct ib_uverbs_flow_attr *attributes) {
  const char *at = (const char *)attributes->flow_specs, *end = at + attributes->size;
  for (int i = 0; i < attributes->num_of_specs; i++) {
    const struct ib_uverbs_flow_spec_hdr *header = (const void *)at;
    if (at + sizeof *header > end || header->size < sizeof *header || header->size > end - at) {
      return refuse(EINVAL, "specification %d has the wrong size", i);
    }
    int error = add_specification(rule, header);
    if (error) return error;
    at += header->size;
  }
  bool dont_trap = attributes->flags & IBV_FLOW_ATTR_FLAGS_DONT_TRAP;
  rule->passes_on = dont_trap && !rule->drops;
  rule->rank = FIRST_PRIORITY_RANK + 2 * attributes->priority + !dont_trap;
  if (!dont_trap && is_multicast_only(attributes)) rule->rank = MULTICAST_RANK;
  return check_ether_type(rule);
}

static int build_rule(struct rule *rule, const struct ib_uverbs_flow_attr *attributes) {
  if (attributes->flags & ~(IBV_FLOW_ATTR_FLAGS_DONT_TRAP | IBV_FLOW_ATTR_FLAGS_EGRESS)) {
    return refuse(EINVAL, "flow flags %#x are unknown", attributes->flags);
  }
  if (attributes->num_of_specs > MAX_SPECIFICATIONS) return refuse(EINVAL, "there are too many specifications");
  if (attributes->port != THE_PORT) return refuse(EINVAL, "there is no port %u", attributes->port);
  if (attributes->priority >= FLOW_PRIORITIES) return refuse(ENOMEM, "the last priority is %d", FLOW_PRIORITIES - 1);
  if (attributes->type == IBV_FLOW_ATTR_ALL_DEFAULT || attributes->type == IBV_FLOW_ATTR_MC_DEFAULT) {
    rule->rank = DEFAULT_RANK;
    rule->value.destination_mac[0] = rule->mask.destination_mac[0] = attributes->type == IBV_FLOW_ATTR_MC_DEFAULT;
    return attributes->flags ? refuse(EINVAL, "a default rule takes no flags") : 0;
  }
  if (attributes->flags & IBV_FLOW_ATTR_FLAGS_EGRESS) return refuse(EOPNOTSUPP, "egress rules are not modelled");
  if (attributes->type == IBV_FLOW_ATTR_NORMAL) return build_normal_rule(rule, attributes);
  if (attributes->type != IBV_FLOW_ATTR_SNIFFER) return refuse(EINVAL, "%u is no flow type", attributes->type);
  rule->rank = SNIFFER_RANK;
  rule->passes_on = true;
  return 0;
}

static struct object *find_target(const struct context *context, uint32_t handle) {
  if (object_with_number(RSS_QUEUE_PAIR, handle)) return object_find(context, RSS_QUEUE_PAIR, handle);
  struct queue *queue = object_find(context, QUEUE_PAIR, handle);
  if (!queue) return NULL;
  if (queue->type == IBV_QPT_RAW_PACKET && queue->receives.size) return &queue->object;
  refuse(EINVAL, "a flow needs a raw packet queue pair that can receive");
  return NULL;
}

int create_flow(struct command *command) {
  const struct ib_uverbs_create_flow *request = command->request;
  if (!settings.net_raw) return refuse(EPERM, "a flow needs CAP_NET_RAW");
  if (command->request_size < sizeof *request + request->flow_attr.size) return refuse(ENOSPC, "the flow is cut short");
  struct object *target = find_target(command->context, request->qp_handle);
  if (!target) return EINVAL;
  struct rule rule = {0};
  int error = build_rule(&rule, &request->flow_attr);
  if (error) return error;
  FOR_EACH (struct flow, other, FLOW) {
    bool other_tag = rule.has_tag && rule.tag != other->rule.tag;
    if (rules_coincide(&rule, &other->rule) && (other_tag || rule.drops != other->rule.drops)) {
      return refuse(EEXIST, "a rule with this match and priority has other actions");
    }
  }
  struct counters *counters = rule.counts ? object_find(command->context, FLOW_COUNTERS, rule.counters_handle) : NULL;
  if (rule.counts) error = counters ? counters_attach(counters, command->driver_request) : EINVAL;
  if (error) return error;
  struct flow *flow = object_create(FLOW, command->context, sizeof *flow, NULL);
  flow->target = object_use(flow, target);
  flow->counters = object_use(flow, counters);
  flow->rule = rule;
  fabric_audience();
  ((struct ib_uverbs_create_flow_resp *)command->reply)->flow_handle = flow->object.number;
  return 0;
}

int destroy_flow(struct command *command) {
  const struct ib_uverbs_destroy_flow *request = command->request;
  return destroy_by_handle(command, FLOW, request->flow_handle, NULL);
}
