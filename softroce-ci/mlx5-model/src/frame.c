#include "frame.h"

#include <linux/if_ether.h>
#include <netinet/in.h>

enum { IPV4_BYTES = 20, IPV6_BYTES = 40, TCP_BYTES = 20, UDP_BYTES = 8, IPV4_CHECKSUM_AT = 10 };

static uint16_t read16(const uint8_t *at) { return at[0] << 8 | at[1]; }

static void write16(uint8_t *at, uint16_t value) {
  at[0] = value >> 8;
  at[1] = value;
}

static void parse_ports(struct frame *frame) {
  uint8_t protocol = frame->fields.protocol;
  if (protocol != IPPROTO_TCP && protocol != IPPROTO_UDP) return;
  uint32_t header_end = frame->transport_offset + (protocol == IPPROTO_TCP ? TCP_BYTES : UDP_BYTES);
  if (header_end > frame->length) return;
  frame->has_ports = true;
  memcpy(frame->fields.source_port, frame->bytes + frame->transport_offset, 2);
  memcpy(frame->fields.destination_port, frame->bytes + frame->transport_offset + 2, 2);
}

static void parse_ipv4(struct frame *frame, const uint8_t *header, uint32_t available) {
  if (available < IPV4_BYTES || header[0] >> 4 != 4) return;
  uint32_t size = (header[0] & 0xf) * 4;
  if (size < IPV4_BYTES || size > available) return;
  frame->fields.ip_version = 4;
  frame->fields.traffic_class = header[1];
  frame->fields.protocol = header[9];
  memcpy(frame->fields.source_ip, header + 12, 4);
  memcpy(frame->fields.destination_ip, header + 16, 4);
  frame->transport_offset = frame->network_offset + size;
  frame->packet_end = frame->network_offset + read16(header + 2);
  bool fragment = read16(header + 6) & 0x3fff;
  if (!fragment) parse_ports(frame);
}

static void parse_ipv6(struct frame *frame, const uint8_t *header, uint32_t available) {
  if (available < IPV6_BYTES || header[0] >> 4 != 6) return;
  frame->fields.ip_version = 6;
  frame->fields.traffic_class = read16(header) >> 4;
  frame->fields.protocol = header[6];
  memcpy(frame->fields.flow_label, (uint8_t[]){0, header[1] & 0xf, header[2], header[3]}, 4);
  memcpy(frame->fields.source_ip, header + 8, 16);
  memcpy(frame->fields.destination_ip, header + 24, 16);
  frame->transport_offset = frame->network_offset + IPV6_BYTES;
  frame->packet_end = frame->transport_offset + read16(header + 4);
  parse_ports(frame);
}

struct frame frame_parse(const void *bytes, uint32_t length) {
  struct frame frame = {.bytes = bytes, .length = length};
  memcpy(frame.fields.destination_mac, frame.bytes, 6);
  memcpy(frame.fields.source_mac, frame.bytes + 6, 6);
  uint32_t type_at = MAC_PAIR_BYTES;
  for (int tags = 0; tags < 2 && type_at + VLAN_TAG_BYTES + 2 <= length; tags++, type_at += VLAN_TAG_BYTES) {
    uint16_t type = read16(frame.bytes + type_at);
    if (type != ETH_P_8021Q && type != ETH_P_8021AD) break;
    if (tags || type != ETH_P_8021Q) continue;
    frame.fields.has_vlan = true;
    memcpy(frame.fields.vlan, frame.bytes + type_at + 2, 2);
  }
  memcpy(frame.fields.ether_type, frame.bytes + type_at, 2);
  frame.network_offset = type_at + 2;
  const uint8_t *header = frame.bytes + frame.network_offset;
  if (read16(frame.fields.ether_type) == ETH_P_IP) parse_ipv4(&frame, header, length - frame.network_offset);
  if (read16(frame.fields.ether_type) == ETH_P_IPV6) parse_ipv6(&frame, header, length - frame.network_offset);
  return frame;
}

uint16_t internet_checksum(uint32_t sum, const void *bytes, size_t length) {
  const uint8_t *at = bytes;
  for (size_t i = 0; i < length; i++) sum += i % 2 ? at[i] : at[i] << 8;
  while (sum >> 16) sum = (sum & 0xffff) + (sum >> 16);
  return ~sum;
}

static uint16_t network_checksum(const struct frame *frame) {
  return internet_checksum(0, frame->bytes + frame->network_offset, frame->transport_offset - frame->network_offset);
}

static uint32_t transport_checksum_at(const struct frame *frame) {
  return frame->transport_offset + (frame->fields.protocol == IPPROTO_TCP ? 16 : 6);
}

static bool transport_is_whole(const struct frame *frame) {
  return frame->has_ports && frame->packet_end <= frame->length &&
         frame->packet_end >= transport_checksum_at(frame) + 2;
}

static uint16_t transport_checksum(const struct frame *frame) {
  const struct fields *fields = &frame->fields;
  uint32_t length = frame->packet_end - frame->transport_offset;
  uint32_t pseudo_header = fields->protocol + length;
  for (int i = 0; i < 16; i += 2) pseudo_header += read16(fields->source_ip + i) + read16(fields->destination_ip + i);
  return internet_checksum(pseudo_header, frame->bytes + frame->transport_offset, length);
}

uint8_t frame_verify_checksums(const struct frame *frame) {
  const struct fields *fields = &frame->fields;
  uint8_t verdict = MLX5_CQE_L2_OK;
  if (fields->ip_version == 6 || (fields->ip_version == 4 && !network_checksum(frame))) verdict |= MLX5_CQE_L3_OK;
  if (!transport_is_whole(frame)) return verdict;
  bool optional = fields->ip_version == 4 && fields->protocol == IPPROTO_UDP;
  bool left_out = optional && !read16(frame->bytes + transport_checksum_at(frame));
  return verdict | (left_out || !transport_checksum(frame) ? MLX5_CQE_L4_OK : 0);
}

void frame_fill_checksums(uint8_t *bytes, uint32_t length) {
  struct frame frame = frame_parse(bytes, length);
  if (frame.fields.ip_version == 4) {
    uint8_t *field = bytes + frame.network_offset + IPV4_CHECKSUM_AT;
    write16(field, 0);
    write16(field, network_checksum(&frame));
  }
  if (!transport_is_whole(&frame)) return;
  uint8_t *field = bytes + transport_checksum_at(&frame);
  write16(field, 0);
  uint16_t checksum = transport_checksum(&frame);
  write16(field, checksum ? checksum : 0xffff);
}
