#include "rss.h"

#include <netinet/in.h>

#include "command.h"

enum { KEY_BYTES = 40 };

struct table {
  struct object object;
  uint32_t size;
  struct queue *entries[];
};

struct rss_queue_pair {
  struct object object;
  const struct table *table;
  uint64_t fields;
  uint8_t key[KEY_BYTES];
};

static void release_table(void *self) {
  struct table *table = self;
  for (uint32_t i = 0; i < table->size; i++) table->entries[i]->object.users--;
}

int create_table(struct command *command) {
  const struct ib_uverbs_ex_create_rwq_ind_table *request = command->request;
  if (request->log_ind_tbl_size > (unsigned)__builtin_ctz(MAX_TABLE_SIZE)) {
    return refuse(EINVAL, "a table has at most %d entries", MAX_TABLE_SIZE);
  }
  uint32_t size = 1u << request->log_ind_tbl_size;
  if (command->request_size < sizeof *request + size * sizeof(uint32_t)) return refuse(ENOSPC, "entries are missing");
  for (uint32_t i = 0; i < size; i++) {
    if (!object_find(command->context, WORK_QUEUE, request->wq_handles[i])) return EINVAL;
  }
  struct table *table =
      object_create(INDIRECTION_TABLE, command->context, sizeof *table + size * sizeof(void *), release_table);
  table->size = size;
  for (uint32_t i = 0; i < size; i++) {
    table->entries[i] = object_with_number(WORK_QUEUE, request->wq_handles[i]);
    table->entries[i]->object.users++;
  }
  struct ib_uverbs_ex_create_rwq_ind_table_resp *reply = command->reply;
  reply->response_length = sizeof *reply;
  reply->ind_tbl_handle = reply->ind_tbl_num = table->object.number;
  return 0;
}

int destroy_table(struct command *command) {
  const struct ib_uverbs_ex_destroy_rwq_ind_table *request = command->request;
  return destroy_by_handle(command, INDIRECTION_TABLE, request->ind_tbl_handle, NULL);
}

static int check_hash(const struct mlx5_ib_create_qp_rss *hash, const struct table *table) {
  uint64_t fields = hash->rx_hash_fields_mask;
  if (fields & IBV_RX_HASH_INNER && !(hash->flags & MLX5_QP_FLAG_TUNNEL_OFFLOADS)) {
    return refuse(EOPNOTSUPP, "hashing inner headers needs tunnel offloads");
  }
  if (hash->flags & MLX5_QP_FLAG_TUNNEL_OFFLOADS) return refuse(EOPNOTSUPP, "tunnel offloads are not modelled");
  if (hash->rx_hash_function != MLX5_RX_HASH_FUNC_TOEPLITZ) return refuse(EOPNOTSUPP, "the hash must be Toeplitz");
  if (hash->rx_key_len != KEY_BYTES) return refuse(EINVAL, "the key must have %d bytes", KEY_BYTES);
  if (!fields && table->size > 1) return refuse(EINVAL, "without hash fields the table must have one entry");
  if (fields & HASH_IPV4 && fields & HASH_IPV6) return refuse(EINVAL, "a queue pair hashes IPv4 or IPv6, not both");
  if (!!(fields & HASH_TCP) + !!(fields & HASH_UDP) + !!(fields & IBV_RX_HASH_IPSEC_SPI) > 1) {
    return refuse(EINVAL, "a queue pair hashes only one of TCP, UDP and IPsec");
  }
  return fields & IBV_RX_HASH_IPSEC_SPI ? refuse(EOPNOTSUPP, "hashing IPsec is not modelled") : 0;
}

int create_rss_qp(struct command *command) {
  const struct ib_uverbs_ex_create_qp *request = command->request;
  const struct mlx5_ib_create_qp_rss *hash = command->driver_request;
  struct table *table = object_find(command->context, INDIRECTION_TABLE, request->rwq_ind_tbl_handle);
  struct object *domain = object_find(command->context, PROTECTION_DOMAIN, request->pd_handle);
  if (!table || !domain) return EINVAL;
  if (request->qp_type != IBV_QPT_RAW_PACKET) return refuse(EINVAL, "RSS is for raw packet queue pairs only");
  if (request->max_recv_wr || request->max_recv_sge || request->is_srq || request->max_send_wr) {
    return refuse(EINVAL, "an RSS queue pair has no queues of its own");
  }
  if (request->create_flags) return refuse(EINVAL, "an RSS queue pair takes no creation flags");
  int error = check_hash(hash, table);
  if (error) return error;

  struct rss_queue_pair *pair = object_create(RSS_QUEUE_PAIR, command->context, sizeof *pair, NULL);
  object_use(pair, domain);
  pair->table = object_use(pair, table);
  pair->fields = hash->rx_hash_fields_mask;
  memcpy(pair->key, hash->rx_hash_key, KEY_BYTES);
  /* Its QP number stays 0, as the driver leaves it: to the card it is no queue pair. */
  struct ib_uverbs_ex_create_qp_resp *reply = command->reply;
  reply->base.qp_handle = pair->object.number;
  reply->response_length = sizeof *reply;
  return 0;
}

struct toeplitz {
  const uint8_t *key; /* from the position of the next input byte */
  uint32_t hash;
};

/* Each set bit of input adds the 32 bits of key that start at its position. */
static void toeplitz_add(struct toeplitz *state, const uint8_t *input, size_t length) {
  for (size_t i = 0; i < length; i++, state->key++) {
    uint64_t forty_bits = 0;
    for (int j = 0; j < 5; j++) forty_bits = forty_bits << 8 | state->key[j];
    for (int bit = 0; bit < 8; bit++) {
      if (input[i] & 0x80 >> bit) state->hash ^= forty_bits >> (8 - bit);
    }
  }
}

/* A frame of the wrong IP version hashes to 0. One of the wrong protocol, or a fragment, is hashed without ports. */
static uint32_t hash_frame(const struct rss_queue_pair *pair, const struct frame *frame) {
  const struct fields *fields = &frame->fields;
  uint64_t addresses = pair->fields & (HASH_IPV4 | HASH_IPV6);
  if (!fields->ip_version || addresses & (fields->ip_version == 4 ? HASH_IPV6 : HASH_IPV4)) return 0;
  uint64_t ports = frame->has_ports ? pair->fields & (fields->protocol == IPPROTO_TCP ? HASH_TCP : HASH_UDP) : 0;
  size_t size = fields->ip_version == 4 ? 4 : 16;
  struct toeplitz state = {.key = pair->key};
  if (addresses & (IBV_RX_HASH_SRC_IPV4 | IBV_RX_HASH_SRC_IPV6)) toeplitz_add(&state, fields->source_ip, size);
  if (addresses & (IBV_RX_HASH_DST_IPV4 | IBV_RX_HASH_DST_IPV6)) toeplitz_add(&state, fields->destination_ip, size);
  if (ports & (IBV_RX_HASH_SRC_PORT_TCP | IBV_RX_HASH_SRC_PORT_UDP)) toeplitz_add(&state, fields->source_port, 2);
  if (ports & (IBV_RX_HASH_DST_PORT_TCP | IBV_RX_HASH_DST_PORT_UDP)) toeplitz_add(&state, fields->destination_port, 2);
  return state.hash;
}

struct queue *rss_choose(const struct object *rss_queue_pair, const struct frame *frame) {
  const struct rss_queue_pair *pair = (const void *)rss_queue_pair;
  return pair->table->entries[hash_frame(pair, frame) & (pair->table->size - 1)];
}
