/* Raw packet traffic: from a send queue or the wire, through the flow rules, into a receive queue. */
#include "engine.h"
#include "fabric.h"
#include "flow.h"
#include "request.h"
#include "rss.h"
#include "settings.h"

static long dropped;

long dropped_frames(void) { return dropped; }

static bool matches(const struct rule *rule, const struct frame *frame) {
  const uint8_t *fields = (const void *)&frame->fields, *value = (const void *)&rule->value;
  const uint8_t *mask = (const void *)&rule->mask;
  uint8_t difference = 0;
  for (size_t i = 0; i < sizeof frame->fields; i++) difference |= (fields[i] & mask[i]) ^ value[i];
  return !difference;
}

/* A frame that is too long for its buffer fails that receive, and the queue with it. */
static void deliver(struct queue *queue, const struct frame *frame, uint32_t tag) {
  enum { VLAN_STRIPPED = 1, L3_TYPE_SHIFT = 2 };
  if (!queue_is_receiving(queue) || !receives_pending(queue)) {
    dropped++;
    ethernet_device.out_of_buffer += queue_is_receiving(queue);
    return;
  }
  uint8_t l3_type = frame->fields.ip_version == 4   ? MLX5_CQE_L3_HDR_TYPE_IPV4
                    : frame->fields.ip_version == 6 ? MLX5_CQE_L3_HDR_TYPE_IPV6
                                                    : MLX5_CQE_L3_HDR_TYPE_NONE;
  /* The tag takes the place of the QP number. */
  struct mlx5_cqe64 arrival = {.hds_ip_ext = frame_verify_checksums(frame),
                               .l4_hdr_type_etc = l3_type << L3_TYPE_SHIFT,
                               .sop_drop_qpn = htobe32(tag),
                               .op_own = MLX5_CQE_RESP_SEND << 4};
  uint32_t rest = MAC_PAIR_BYTES;
  if (queue->strips_vlan && frame->fields.has_vlan) {
    rest += VLAN_TAG_BYTES;
    arrival.l4_hdr_type_etc |= VLAN_STRIPPED;
    memcpy(&arrival.vlan_info, frame->fields.vlan, sizeof arrival.vlan_info);
  }
  struct buffer contents;
  buffer_clear(&contents);
  buffer_append(&contents, frame->bytes, MAC_PAIR_BYTES);
  buffer_append(&contents, frame->bytes + rest, frame->length - rest);
  if (receive_message(queue, &contents, &arrival, false)) queue_fail_receives(queue);
}

/* Of rules that overlap in one rank, the oldest wins. */
static const struct flow *next_match(const struct frame *frame, int after_rank) {
  const struct flow *best = NULL;
  FOR_EACH (const struct flow, flow, FLOW) {
    bool better = flow->rule.rank > after_rank && (!best || flow->rule.rank < best->rule.rank);
    if (better && matches(&flow->rule, frame)) best = flow;
  }
  return best;
}

static bool repeats_target(const struct flow *first, const struct flow *flow) {
  for (const struct flow *earlier = first; earlier != flow; earlier = object_next(earlier)) {
    if (earlier->target == flow->target && rules_coincide(&earlier->rule, &flow->rule)) return true;
  }
  return false;
}

static void deliver_to_targets(const struct flow *first, const struct frame *frame, const struct context *excluded) {
  for (const struct flow *flow = first; flow; flow = object_next(flow)) {
    if (!rules_coincide(&flow->rule, &first->rule) || repeats_target(first, flow)) continue;
    struct object *target = flow->target;
    if (target->context == excluded) continue;
    deliver(target->kind == RSS_QUEUE_PAIR ? rss_choose(target, frame) : (void *)target, frame, first->rule.tag);
  }
}

static bool repeats_counters(const struct flow *first, const struct flow *flow) {
  for (const struct flow *earlier = first; earlier != flow; earlier = object_next(earlier)) {
    if (earlier->counters == flow->counters && rules_coincide(&earlier->rule, &flow->rule)) return true;
  }
  return false;
}

/* A rule counts what it matches, whether or not a queue then has room for it. */
static void count(const struct flow *first, const struct frame *frame) {
  for (const struct flow *flow = first; flow; flow = object_next(flow)) {
    if (!flow->counters || !rules_coincide(&flow->rule, &first->rule) || repeats_counters(first, flow)) continue;
    flow->counters->values[COUNTED_PACKETS]++;
    flow->counters->values[COUNTED_BYTES] += frame->length;
  }
}

/* No queue of the context `excluded` gets the frame. */
static void steer(const void *bytes, uint32_t length, const struct context *excluded) {
  if (!ethernet_device.port_active || length < ETHERNET_HEADER_BYTES || length > MAX_FRAME_BYTES) return;
  struct frame frame = frame_parse(bytes, length);
  const struct flow *flow = next_match(&frame, -1);
  for (; flow; flow = flow->rule.passes_on ? next_match(&frame, flow->rule.rank) : NULL) {
    if (object_count(FLOW_COUNTERS)) count(flow, &frame);
    if (!flow->rule.drops) deliver_to_targets(flow, &frame, excluded);
  }
}

void steer_frame(const void *bytes, uint32_t length) { steer(bytes, length, NULL); }

void frame_take(unsigned sender, const void *message, size_t size) {
  (void)sender;
  steer(message, size, NULL);
  engine_wake();
}

uint32_t frame_audience(void) { return ethernet_device.port_active ? fabric_audience() : 0; }

void frame_transmit(const struct queue *sender, const void *bytes, uint32_t length) {
  for (uint32_t others = frame_audience(); others; others &= others - 1) {
    fabric_send(__builtin_ctz(others), FRAME, bytes, length);
  }
  steer(bytes, length, has_quirk(MODEL_NO_SELF_LOOPBACK) ? sender->object.context : NULL);
}

int raw_packet_execute(const struct queue *queue, const struct request *request) {
  const struct mlx5_wqe_eth_seg *offloads = request->segments;
  uint64_t length = request->data.length;
  if (length < ETHERNET_HEADER_BYTES || length > MAX_FRAME_BYTES) return MLX5_CQE_SYNDROME_LOCAL_LENGTH_ERR;
  if (fabric_is_congested(frame_audience())) return NOT_YET;
  uint8_t bytes[MAX_FRAME_BYTES];
  buffer_read(&request->data, bytes);
  if (offloads->cs_flags) frame_fill_checksums(bytes, length);
  frame_transmit(queue, bytes, length);
  return SUCCESS;
}
