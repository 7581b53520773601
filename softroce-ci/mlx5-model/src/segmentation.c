/* TSO: cuts one long TCP payload into frames, each with an adjusted copy of the same headers. */
#include <netinet/ip.h>
#include <netinet/ip6.h>
#include <netinet/tcp.h>

#include "fabric.h"
#include "frame.h"
#include "request.h"

enum { TCP_CWR = 0x80 };

/* Headers lie at any alignment, so each is changed in a copy. */
static void adjust_ip(const struct frame *headers, uint8_t *bytes, uint32_t length, uint16_t index) {
  uint8_t *at = bytes + headers->network_offset;
  if (headers->fields.ip_version == 4) {
    struct iphdr ip;
    memcpy(&ip, at, sizeof ip);
    ip.tot_len = htobe16(length - headers->network_offset);
    ip.id = htobe16(be16toh(ip.id) + index);
    memcpy(at, &ip, sizeof ip);
  } else {
    struct ip6_hdr ip;
    memcpy(&ip, at, sizeof ip);
    ip.ip6_plen = htobe16(length - headers->transport_offset);
    memcpy(at, &ip, sizeof ip);
  }
}

static void adjust_tcp(uint8_t *at, uint32_t offset, bool last) {
  struct tcphdr tcp;
  memcpy(&tcp, at, sizeof tcp);
  tcp.th_seq = htobe32(be32toh(tcp.th_seq) + offset);
  tcp.th_flags &= ~((offset ? TCP_CWR : 0) | (last ? 0 : TH_FIN | TH_PUSH));
  memcpy(at, &tcp, sizeof tcp);
}

int segmentation_execute(const struct queue *queue, const struct request *request) {
  static uint8_t payload[MAX_TSO_BYTES];
  const struct mlx5_wqe_eth_seg *offloads = request->segments;
  uint32_t header_bytes = be16toh(offloads->inline_hdr_sz), mss = be16toh(offloads->mss);
  if (header_bytes < ETHERNET_HEADER_BYTES || !mss) return MLX5_CQE_SYNDROME_LOCAL_QP_OP_ERR;
  struct frame headers =
      frame_parse((const char *)offloads + offsetof(struct mlx5_wqe_eth_seg, inline_hdr_start), header_bytes);
  if (!headers.has_ports || headers.fields.protocol != IPPROTO_TCP) return MLX5_CQE_SYNDROME_LOCAL_QP_OP_ERR;
  uint64_t total = request->data.length;
  if (total > MAX_TSO_BYTES || header_bytes + MIN(mss, total) > MAX_FRAME_BYTES)
    return MLX5_CQE_SYNDROME_LOCAL_LENGTH_ERR;
  if (fabric_is_congested(frame_audience())) return NOT_YET;

  buffer_read(&request->data, payload);
  for (uint32_t offset = 0; offset == 0 || offset < total; offset += mss) {
    uint8_t bytes[MAX_FRAME_BYTES];
    uint32_t part = MIN(mss, total - offset), length = header_bytes + part;
    memcpy(bytes, headers.bytes, header_bytes);
    memcpy(bytes + header_bytes, payload + offset, part);
    adjust_ip(&headers, bytes, length, offset / mss);
    adjust_tcp(bytes + headers.transport_offset, offset, offset + part == total);
    if (offloads->cs_flags) frame_fill_checksums(bytes, length);
    frame_transmit(queue, bytes, length);
  }
  return SUCCESS;
}
