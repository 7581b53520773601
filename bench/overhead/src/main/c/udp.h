/* Finds a UDP payload in an Ethernet frame, with the checks that FrameView makes of plain IPv4. */
#pragma once
#include <endian.h>
#include <netinet/if_ether.h>
#include <netinet/ip.h>
#include <netinet/udp.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

struct __attribute__((packed)) udp_frame {
  struct ether_header ethernet;
  struct iphdr ip;
  struct udphdr udp;
  uint64_t first_word;
};

static inline void udp_write_headers(uint8_t *bytes, uint16_t length) {
  uint16_t ip_length = length - sizeof(struct ether_header);
  *(struct udp_frame *)bytes = (struct udp_frame){
      .ethernet.ether_type = htobe16(ETHERTYPE_IP),
      .ip = {.version = 4, .ihl = 5, .tot_len = htobe16(ip_length), .protocol = IPPROTO_UDP},
      .udp.len = htobe16(ip_length - sizeof(struct iphdr))};
}

/* The benchmark has no other kind of frame, so one that fails a check ends it. */
static inline uint64_t udp_first_word(const uint8_t *bytes, uint32_t length) {
  const struct udp_frame *frame = (const void *)bytes;
  if (length < sizeof *frame) abort();
  uint32_t ip_length = be16toh(frame->ip.tot_len), udp_length = be16toh(frame->udp.len);
  if (frame->ethernet.ether_type != htobe16(ETHERTYPE_IP) || frame->ip.version != 4 || frame->ip.ihl != 5 ||
      frame->ip.frag_off & htobe16(IP_MF | IP_OFFMASK) || frame->ip.protocol != IPPROTO_UDP ||
      ip_length > length - sizeof frame->ethernet || udp_length + sizeof frame->ip != ip_length ||
      udp_length < sizeof frame->udp + sizeof frame->first_word) {
    abort();
  }
  return frame->first_word;
}
