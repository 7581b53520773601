/* What the card's parser makes of an Ethernet frame. */
#pragma once
#include "object.h"

enum { ETHERNET_HEADER_BYTES = 14, MAC_PAIR_BYTES = 12, VLAN_TAG_BYTES = 4 };

/* All that rules match and hashes read, in network order. Only bytes, so a mask can be laid over it. Zero if absent. */
struct fields {
  uint8_t destination_mac[6], source_mac[6];
  uint8_t has_vlan, vlan[2], ether_type[2];
  uint8_t ip_version, protocol, traffic_class, flow_label[4];
  uint8_t source_ip[16], destination_ip[16]; /* IPv4 takes the first four */
  uint8_t source_port[2], destination_port[2];
};

struct frame {
  const uint8_t *bytes;
  uint32_t length;
  struct fields fields;
  bool has_ports;
  uint32_t network_offset, transport_offset, packet_end; /* the end is as the IP header claims it */
};

/* The frame must hold an Ethernet header. A later header that is cut short or malformed counts as absent. */
struct frame frame_parse(const void *bytes, uint32_t length);

/* MLX5_CQE_L2_OK and its like. */
uint8_t frame_verify_checksums(const struct frame *frame);

void frame_fill_checksums(uint8_t *bytes, uint32_t length);

/* The checksum of RFC 1071 over the bytes and an initial sum, in host order. */
uint16_t internet_checksum(uint32_t sum, const void *bytes, size_t length);
