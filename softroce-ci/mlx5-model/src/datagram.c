/* UD: every receive starts with 40 bytes for the network header, and what cannot be delivered is dropped silently. */
#include <netinet/ip.h>

#include "engine.h"
#include "fabric.h"
#include "frame.h"
#include "multicast.h"
#include "request.h"

enum { MULTICAST_QPN = LOW_24_BITS, GRH_PRESENT = 1 << 28 };

union network_header {
  struct ibv_grh grh;
  struct {
    uint8_t unused[20];
    struct iphdr ipv4;
  };
};

/* All of it but the data, which follows when it goes to another process. */
struct datagram {
  address to;
  uint32_t source, target, qkey;
  uint8_t device_index, opcode;
  bool solicited, has_header;
  __be32 immediate;
  union network_header header;
};

static address decode_address(const struct device *device, const struct mlx5_wqe_av *vector) {
  uint32_t routing = be32toh(vector->grh_gid_fl);
  address to = {.flow_label = routing & 0xfffff,
                .dlid = be16toh(vector->rlid),
                .sgid_index = routing >> 20,
                .hop_limit = vector->hop_limit,
                .traffic_class = vector->tclass,
                .sl = (vector->stat_rate_sl & 0xf) >> (device->ethernet ? 1 : 0),
                .src_path_bits = vector->fl_mlid & 0x7f,
                .is_global = device->ethernet || routing >> 30 & 1};
  memcpy(to.dgid, vector->rgid, sizeof to.dgid);
  return to;
}

static union network_header network_header(const struct gid *source, const address *to, const struct request *request) {
  enum { BTH = 12, DETH = 8, IMMEDIATE = 4, ICRC = 4, UDP = 8, NEXT_HEADER_BTH = 0x1b };
  bool over_udp = source->type == IBV_GID_TYPE_ROCE_V2;
  uint16_t length = (over_udp ? UDP : 0) + BTH + DETH + (request->opcode == MLX5_OPCODE_SEND_IMM ? IMMEDIATE : 0) +
                    (request->data.length + 3) / 4 * 4 + ICRC;
  union network_header header = {0};
  if (over_udp && gid_is_ipv4(source->bytes)) {
    header.ipv4 = (struct iphdr){.version = 4,
                                 .ihl = 5,
                                 .tos = to->traffic_class,
                                 .tot_len = htobe16(sizeof header.ipv4 + length),
                                 .frag_off = htobe16(IP_DF),
                                 .ttl = to->hop_limit,
                                 .protocol = IPPROTO_UDP};
    memcpy(&header.ipv4.saddr, source->bytes + 12, 4);
    memcpy(&header.ipv4.daddr, to->dgid + 12, 4);
    header.ipv4.check = htobe16(internet_checksum(0, &header.ipv4, sizeof header.ipv4));
    return header;
  }
  header.grh.version_tclass_flow = htobe32(6u << 28 | to->traffic_class << 20 | to->flow_label);
  header.grh.paylen = htobe16(length);
  header.grh.next_hdr = over_udp ? IPPROTO_UDP : NEXT_HEADER_BTH;
  header.grh.hop_limit = to->hop_limit;
  memcpy(&header.grh.sgid, source->bytes, sizeof header.grh.sgid);
  memcpy(&header.grh.dgid, to->dgid, sizeof header.grh.dgid);
  return header;
}

static void deliver(const struct datagram *datagram, const struct buffer *data, struct queue *receiver) {
  struct device *device = device_with_index(datagram->device_index);
  if (!receiver || queue_device(receiver) != device || receiver->type != IBV_QPT_UD) return;
  if (!queue_is_receiving(receiver) || receiver->attributes.qkey != datagram->qkey) return;
  if (!receives_pending(receiver)) {
    device->out_of_buffer++;
    return;
  }
  struct request request = {.opcode = datagram->opcode, .immediate = datagram->immediate};
  buffer_append(&request.data, datagram->has_header ? &datagram->header : NULL, sizeof datagram->header);
  for (int i = 0; i < data->count; i++) buffer_append(&request.data, data->spans[i].bytes, data->spans[i].length);
  struct mlx5_cqe64 arrival = request_arrival(&request, datagram->source, receiver);
  arrival.slid = htobe16(address_source_lid(device, &datagram->to));
  arrival.ml_path = datagram->to.dlid & ((1 << device->lmc) - 1);
  arrival.flags_rqpn |= htobe32((datagram->has_header ? GRH_PRESENT : 0) | datagram->to.sl << 24);
  if (receive_message(receiver, &request.data, &arrival, datagram->solicited)) queue_enter_error(receiver);
}

/* To the queue pairs of this process. */
static void arrive(const struct datagram *datagram, const struct buffer *data) {
  const struct device *device = device_with_index(datagram->device_index);
  if (!device->port_active) return;
  if (datagram->target != MULTICAST_QPN) {
    deliver(datagram, data, object_with_number(QUEUE_PAIR, datagram->target));
    return;
  }
  FOR_EACH (struct attachment, member, MULTICAST_ATTACHMENT) {
    if (memcmp(member->gid, datagram->to.dgid, sizeof member->gid)) continue;
    if (!device->ethernet && member->lid != datagram->to.dlid) continue;
    bool blocked = member->queue->object.number == datagram->source && member->queue->blocks_own_multicast;
    if (!blocked) deliver(datagram, data, member->queue);
  }
}

void datagram_take(unsigned sender, const void *message, size_t size) {
  (void)sender;
  const struct datagram *datagram = message;
  struct buffer data;
  buffer_clear(&data);
  buffer_append(&data, datagram + 1, size - sizeof *datagram);
  arrive(datagram, &data);
  engine_wake();
}

/* A bit for each process that it may be for. */
static uint32_t recipients(const struct device *device, const struct datagram *datagram) {
  if (datagram->target != MULTICAST_QPN)
    return address_is_local(device, &datagram->to) ? 1u << process_of(datagram->target) : 0;
  return device->port_active && datagram->to.is_global ? fabric_audience() | 1u << own_process : 0;
}

int datagram_execute(struct queue *queue, const struct request *request) {
  const struct device *device = queue_device(queue);
  const struct mlx5_wqe_av *vector = request->segments;
  if (request->data.length > mtu_bytes(device->active_mtu)) return MLX5_CQE_SYNDROME_LOCAL_LENGTH_ERR;
  struct datagram datagram = {.to = decode_address(device, vector),
                              .source = queue->object.number,
                              .target = be32toh(vector->dqp_dct) & LOW_24_BITS,
                              .qkey = be32toh(vector->key.qkey.qkey),
                              .device_index = device_index(device),
                              .opcode = request->opcode,
                              .solicited = request->solicited,
                              .immediate = request->immediate};
  if (datagram.qkey & CONTROLLED_QKEY) datagram.qkey = queue->attributes.qkey;
  if (datagram.to.is_global) {
    const struct gid *source = address_source(device, &datagram.to);
    if (!source) return MLX5_CQE_SYNDROME_LOCAL_QP_OP_ERR;
    datagram.header = network_header(source, &datagram.to, request);
    datagram.has_header = true;
  }

  uint32_t processes = recipients(device, &datagram), others = processes & ~(1u << own_process);
  if (fabric_is_congested(others)) return NOT_YET;
  for (; others; others &= others - 1) {
    unsigned process = __builtin_ctz(others);
    struct datagram *message = fabric_compose(process, DATAGRAM, sizeof *message + request->data.length);
    if (!message) continue;
    *message = datagram;
    buffer_read(&request->data, message + 1);
    fabric_flush(process);
  }
  if (processes & 1u << own_process) arrive(&datagram, &request->data);
  return SUCCESS;
}
