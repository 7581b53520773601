/* Work queues, RSS and flow rules. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <stdio.h>

#include "ethernet.h"

enum {
  IPV4 = IBV_RX_HASH_SRC_IPV4 | IBV_RX_HASH_DST_IPV4,
  IPV6 = IBV_RX_HASH_SRC_IPV6 | IBV_RX_HASH_DST_IPV6,
  TCP = IBV_RX_HASH_SRC_PORT_TCP | IBV_RX_HASH_DST_PORT_TCP,
  UDP = IBV_RX_HASH_SRC_PORT_UDP | IBV_RX_HASH_DST_PORT_UDP,
};

static struct host host;
static const struct packet sample = {.source = "192.0.2.7", .destination = "192.0.2.1", .destination_port = 53};

/* An unhashed queue pair over one ready work queue, whose receives all have this id. */
static struct ibv_qp *sink(uint64_t id, uint32_t flags) {
  struct ibv_wq *wq = make_wq(&host, flags);
  OK(move_wq(wq, IBV_WQS_RDY));
  for (int i = 0; i < DEPTH; i++) post_to_wq(&host, wq, id);
  return MADE(try_rss_qp(&host, MADE(try_table(&wq, 0)), 0, 40));
}

/* The ids of the sinks that got the packet, as decimal digits. */
static int route(struct packet packet) {
  inject(packet);
  int ids = 0;
  for (struct ibv_wc done; ibv_poll_cq(host.cq, 1, &done);) ids = ids * 10 + done.wr_id;
  return ids;
}

TEST(work_queue_states_are_checked) {
  host = open_host("mlx5_0");
  struct ibv_wq *wq = make_wq(&host, 0);
  EQUAL(move_wq(wq, IBV_WQS_ERR), EINVAL);
  OK(move_wq(wq, IBV_WQS_RDY));
  post_to_wq(&host, wq, 1);
  OK(model_fail_queue(wq->wq_num));
  EQUAL(next_event(host.context), IBV_EVENT_WQ_FATAL);
  EQUAL(completion(host.cq).status, IBV_WC_WR_FLUSH_ERR);
  EQUAL(move_wq(wq, IBV_WQS_RDY), EINVAL);
  EQUAL(move_wq(wq, IBV_WQS_RESET), EINVAL);
  OK(ibv_modify_wq(wq, &(struct ibv_wq_attr){.attr_mask = IBV_WQ_ATTR_STATE | IBV_WQ_ATTR_CURR_STATE,
                                             .curr_wq_state = IBV_WQS_ERR}));
  OK(move_wq(wq, IBV_WQS_RDY));
  post_to_wq(&host, wq, 2);
  MADE(FLOW(MADE(try_rss_qp(&host, MADE(try_table(&wq, 0)), 0, 40)), 0));
  EQUAL(route(sample), 2);
}

TEST(tables_and_hashes_are_checked) {
  host = open_host("mlx5_0");
  static struct ibv_wq *entries[4096];
  for (int i = 0; i < 4096; i++) entries[i] = i ? entries[0] : make_wq(&host, 0);
  REFUSED(try_table(entries, 12), EINVAL);
  struct ibv_rwq_ind_table *table = MADE(try_table(entries, 11));
  REFUSED(try_rss_qp(&host, table, IPV4, 39), EINVAL);
  REFUSED(try_rss_qp(&host, table, 0, 40), EINVAL);
  REFUSED(try_rss_qp(&host, table, IPV4 | IPV6, 40), EINVAL);
  REFUSED(try_rss_qp(&host, table, IPV4 | TCP | UDP, 40), EINVAL);
  REFUSED(try_rss_qp(&host, table, IPV4 | IBV_RX_HASH_INNER, 40), EOPNOTSUPP);
  struct ibv_qp *qp = MADE(try_rss_qp(&host, table, IPV4 | UDP, 40));
  struct ibv_flow *flow = MADE(FLOW(qp, 0));
  EQUAL(ibv_destroy_qp(qp), EBUSY);
  EQUAL(ibv_destroy_rwq_ind_table(table), EBUSY);
  EQUAL(ibv_destroy_wq(entries[0]), EBUSY);
  OK(ibv_destroy_flow(flow) || ibv_destroy_qp(qp) || ibv_destroy_rwq_ind_table(table) || ibv_destroy_wq(entries[0]));
}

TEST(flow_specifications_are_checked) {
  host = open_host("mlx5_0");
  struct ibv_qp *qp = sink(1, 0);
  REFUSED(FLOW(make_qp(&host, IBV_QPT_RC), 0), EINVAL);
  REFUSED(FLOW(qp, 16), ENOMEM);
  REFUSED(FLOW(qp, 0, SPEC(tcp_udp, TCP), SPEC(tcp_udp, UDP)), EINVAL);
  REFUSED(FLOW(qp, 0, SPEC(eth, ETH, .val.ether_type = htons(0x0800), .mask.ether_type = 0xffff), SPEC(ipv6, IPV6)),
          EINVAL);
  REFUSED(FLOW(qp, 0, SPEC(ipv4_ext, IPV4_EXT, .mask.ttl = 1)), EOPNOTSUPP);
  REFUSED(FLOW(qp, 0, SPEC(ipv6, IPV6, .mask.hop_limit = 1)), EOPNOTSUPP);
  REFUSED(FLOW(qp, 0, SPEC(ipv6, IPV6, .mask.flow_label = ~0u)), EINVAL);
  REFUSED(FLOW(qp, 0, SPEC(action_tag, ACTION_TAG, .tag_id = 1 << 24)), EINVAL);
  MADE(FLOW(qp, 0));
  REFUSED(FLOW(qp, 0, SPEC(action_drop, ACTION_DROP)), EEXIST);
}

static void check_hash(struct ibv_rwq_ind_table *table, struct ibv_wq **entries, uint64_t fields, struct packet packet,
                       uint32_t hash) {
  struct ibv_flow *flow = MADE(FLOW(MADE(try_rss_qp(&host, table, fields, 40)), 0));
  post_to_wq(&host, entries[hash % 2048], 1);
  EQUAL(route(packet), 1);
  OK(ibv_destroy_flow(flow));
}

TEST(frames_land_where_microsofts_published_hashes_say) {
  static const struct {
    struct packet packet;
    uint32_t of_addresses, with_ports;
  } vectors[] = {
      {{"66.9.149.187", "161.142.100.80", 2794, 1766, .tcp = true}, 0x323e8fc2, 0x51ccc178},
      {{"199.92.111.2", "65.69.140.83", 14230, 4739, .vlan = 5}, 0xd718262a, 0xc626b0ea},
      {{"24.19.198.95", "12.22.207.184", 12898, 38024, .ip_options = true}, 0xd2d0a5de, 0x5c2b394a},
      {{"3ffe:2501:200:1fff::7", "3ffe:2501:200:3::1", 2794, 1766, .tcp = true}, 0x2cc18cd5, 0x40207d3d},
      {{"3ffe:501:8::260:97ff:fe40:efab", "ff02::1", 14230, 4739, .vlan = 5}, 0x0f0c461c, 0xdde51bbf},
  };
  host = open_host("mlx5_0");
  static struct ibv_wq *entries[2048];
  for (int i = 0; i < 2048; i++) OK(move_wq(entries[i] = make_wq(&host, 0), IBV_WQS_RDY));
  struct ibv_rwq_ind_table *table = MADE(try_table(entries, 11));
  for (size_t i = 0; i < sizeof vectors / sizeof *vectors; i++) {
    struct packet packet = vectors[i].packet;
    uint64_t addresses = strchr(packet.source, ':') ? IPV6 : IPV4, ports = packet.tcp ? TCP : UDP;
    check_hash(table, entries, addresses, packet, vectors[i].of_addresses);
    check_hash(table, entries, addresses | ports, packet, vectors[i].with_ports);
    check_hash(table, entries, addresses | (ports ^ (TCP | UDP)), packet, vectors[i].of_addresses);
    check_hash(table, entries, (addresses ^ (IPV4 | IPV6)) | ports, packet, 0);
  }
}

TEST(the_first_priority_that_matches_takes_the_frame) {
  host = open_host("mlx5_0");
  EQUAL(route(sample), 0);
  MADE(try_flow(sink(1, 0), (struct ibv_flow_attr){.type = IBV_FLOW_ATTR_ALL_DEFAULT}, NULL));
  MADE(FLOW(sink(2, 0), 5, SPEC(ipv4, IPV4, .val.src_ip = inet_addr("192.0.2.0"), .mask.src_ip = htonl(~0xffu))));
  MADE(FLOW(sink(3, 0), 4, SPEC(ipv6, IPV6), SPEC(tcp_udp, TCP, .val.dst_port = htons(80), .mask.dst_port = 0xffff)));
  MADE(FLOW(sink(4, 0), 3, SPEC(eth, ETH, .val.vlan_tag = htons(9), .mask.vlan_tag = htons(0xfff))));
  MADE(FLOW(sink(5, 0), 2, SPEC(tcp_udp, UDP, .val.src_port = htons(7), .mask.src_port = 0xffff),
            SPEC(action_drop, ACTION_DROP)));
  EQUAL(route(sample), 2);
  EQUAL(route((struct packet){"192.0.3.7", "192.0.2.1", .tcp = true}), 1);
  EQUAL(route((struct packet){"::1", "::2", 7, 80, .tcp = true}), 3);
  EQUAL(route((struct packet){"::1", "::2", 7, 81, .tcp = true}), 1);
  EQUAL(route((struct packet){"::1", "::2", 7, 80, .tcp = true, .vlan = 0x2009}), 4);
  EQUAL(route((struct packet){"::1", "::2", 7, 80, .vlan = 9}), 0);
  MADE(try_flow(sink(6, 0), (struct ibv_flow_attr){.type = IBV_FLOW_ATTR_SNIFFER}, NULL));
  MADE(try_flow(sink(7, 0), (struct ibv_flow_attr){.priority = 5, .flags = IBV_FLOW_ATTR_FLAGS_DONT_TRAP}, NULL));
  EQUAL(route(sample), 672);
}

TEST(a_multicast_rule_yields_to_every_other_priority) {
  host = open_host("mlx5_0");
  struct packet packet = {"192.0.2.7", "239.1.1.1", .tcp = false};
  MADE(FLOW(sink(1, 0), 0, SPEC(ipv4, IPV4, .val.dst_ip = inet_addr(packet.destination), .mask.dst_ip = ~0u)));
  EQUAL(route(packet), 1);
  MADE(FLOW(sink(2, 0), 15));
  EQUAL(route(packet), 2);
}

TEST(frames_need_a_ready_queue_and_a_buffer_that_fits) {
  host = open_host("mlx5_0");
  struct ibv_wq *wq = make_wq(&host, 0);
  MADE(FLOW(MADE(try_rss_qp(&host, MADE(try_table(&wq, 0)), IPV4 | UDP, 40)), 0));
  inject(sample);
  OK(move_wq(wq, IBV_WQS_RDY));
  inject(sample);
  EQUAL(model_dropped_frames(), 2);
  uint8_t frame[BUFFER_BYTES + 1] = {0};
  uint32_t whole = build_frame(frame, (struct packet){"192.0.2.7", "192.0.2.1", .vlan = 1, .ip_options = true});
  for (uint32_t length = 14; length <= whole; length++) {
    post_to_wq(&host, wq, 1);
    model_inject_frame(frame, length);
    EQUAL(completion(host.cq).byte_len, length);
  }
  post_to_wq(&host, wq, 1);
  post_to_wq(&host, wq, 2);
  model_inject_frame(frame, sizeof frame);
  EQUAL(completion(host.cq).status, IBV_WC_LOC_LEN_ERR);
  EQUAL(completion(host.cq).status, IBV_WC_WR_FLUSH_ERR);
}

TEST(completions_carry_the_tag_and_the_stripped_vlan) {
  host = open_host("mlx5_0");
  struct ibv_cq_init_attr_ex settings = {
      .cqe = 8, .wc_flags = IBV_WC_EX_WITH_CVLAN | IBV_WC_EX_WITH_FLOW_TAG | IBV_WC_EX_WITH_BYTE_LEN};
  struct ibv_cq_ex *cq = MADE(ibv_create_cq_ex(host.context, &settings));
  host.cq = ibv_cq_ex_to_cq(cq);
  MADE(FLOW(sink(1, IBV_WQ_FLAGS_CVLAN_STRIPPING), 0, SPEC(action_tag, ACTION_TAG, .tag_id = 77)));
  struct packet tagged = sample;
  tagged.vlan = 0x123;
  inject(tagged);
  uint8_t untagged[128];
  uint32_t length = build_frame(untagged, sample);
  OK(ibv_start_poll(cq, &(struct ibv_poll_cq_attr){0}));
  CHECK(ibv_wc_read_cvlan(cq) == 0x123 && ibv_wc_read_flow_tag(cq) == 77 && ibv_wc_read_byte_len(cq) == length);
  OK(memcmp(host.memory, untagged, length));
}

TEST(sent_frames_are_steered_and_checksummed_on_request) {
  struct host sender;
  connect_hosts(&sender, &host, IBV_QPT_RAW_PACKET);
  MADE(FLOW(host.qp, 0));
  struct ibv_send_wr send = request(&sender, &host, IBV_WR_SEND, build_frame((uint8_t *)sender.memory, sample));
  for (int offload = 0; offload < 2; offload++) {
    if (offload) send.send_flags |= IBV_SEND_IP_CSUM | IBV_SEND_INLINE;
    post_receive(&host, 0, BUFFER_BYTES);
    post(sender.qp, send);
    EQUAL(!!(completion(host.cq).wc_flags & IBV_WC_IP_CSUM_OK), offload);
    EQUAL(!!memcmp(host.memory, sender.memory, send.sg_list->length), offload);
  }
  OK(memcmp(host.memory + 24, "\x36\xb9", 2));
  OK(memcmp(host.memory + 40, "\x7b\x80", 2));
}

static struct ibv_counters *packets_and_bytes(void) {
  struct ibv_counters *counters = MADE(ibv_create_counters(host.context, &(struct ibv_counters_init_attr){0}));
  OK(ibv_attach_counters_point_flow(counters, &(struct ibv_counter_attach_attr){IBV_COUNTER_PACKETS, 0, 0}, NULL));
  OK(ibv_attach_counters_point_flow(counters, &(struct ibv_counter_attach_attr){IBV_COUNTER_BYTES, 1, 0}, NULL));
  return counters;
}

TEST(flow_counters_count_what_their_rules_match) {
  host = open_host("mlx5_0");
  struct ibv_counters *counters = packets_and_bytes();
  uint64_t values[2];
  EQUAL(ibv_read_counters(counters, values, 2, 0), EINVAL);
  struct ibv_qp *qp = sink(1, 0);
  void *count = SPEC(counter_action, ACTION_COUNT, .counters = counters);
  struct ibv_flow *keeps =
      MADE(FLOW(qp, 0, SPEC(tcp_udp, UDP, .val.dst_port = htons(53), .mask.dst_port = 0xffff), count));
  struct ibv_flow *drops = MADE(FLOW(qp, 0, SPEC(tcp_udp, TCP), SPEC(action_drop, ACTION_DROP), count));
  struct packet other_port = sample, tcp = sample;
  other_port.destination_port++;
  tcp.tcp = true;
  EQUAL(route(sample), 1);
  EQUAL(route(other_port), 0);
  EQUAL(route(tcp), 0);

  uint8_t frame[BUFFER_BYTES];
  OK(ibv_read_counters(counters, values, 2, 0));
  EQUAL(values[0], 2);
  EQUAL(values[1], build_frame(frame, sample) + build_frame(frame, tcp));
  EQUAL(ibv_read_counters(counters, values, 1, 0), EINVAL);
  EQUAL(ibv_destroy_counters(counters), EBUSY);
  OK(ibv_destroy_flow(keeps));
  OK(ibv_destroy_flow(drops));
  OK(ibv_destroy_counters(counters));
}

static long out_of_buffer(void) {
  char path[IBV_SYSFS_PATH_MAX + 64], text[32] = {0};
  snprintf(path, sizeof path, "%s/ports/1/hw_counters/out_of_buffer", host.context->device->ibdev_path);
  int fd = open(path, O_RDONLY);
  CHECK(read(fd, text, sizeof text - 1) > 0);
  close(fd);
  return strtol(text, NULL, 10);
}

TEST(frames_without_a_buffer_are_counted_in_sysfs) {
  host = open_host("mlx5_0");
  MADE(FLOW(sink(1, 0), 0));
  EQUAL(out_of_buffer(), 0);
  for (int i = 0; i < DEPTH + 3; i++) inject(sample);
  usleep(11000);
  EQUAL(out_of_buffer(), 3);
}
