/*
 * The C side of the cases of streams and blocks: rdma-core's rsockets, and reads that are posted by hand.
 * Usage: transports WORKLOAD
 */
#include <arpa/inet.h>
#include <errno.h>
#include <pthread.h>
#include <rdma/rdma_verbs.h>
#include <rdma/rsocket.h>
#include <string.h>

#include "model.h"
#include "timing.h"

enum { SMALL_STREAMS = 8, SMALL = 64, LARGE_STREAMS = 3, LARGE = 64 << 10 };
enum { CALL = 64, SMALL_BLOCKS = 1024, SMALL_BLOCK = 4 << 10, LARGE_BLOCKS = 16, LARGE_BLOCK = 1 << 20 };

static struct sockaddr_in address = {.sin_family = AF_INET};
static int clients[SMALL_STREAMS], servers[SMALL_STREAMS];
static char buffer[LARGE];

static void *connect_client(void *client) {
  int socket = *(int *)client = rsocket(AF_INET, SOCK_STREAM, 0);
  NEED(socket >= 0 && !rconnect(socket, (struct sockaddr *)&address, sizeof address));
  return NULL;
}

static void connect_stream(int listener, int index) {
  pthread_t connector;
  NEED(!pthread_create(&connector, NULL, connect_client, &clients[index]));
  NEED((servers[index] = raccept(listener, NULL, NULL)) >= 0);
  NEED(!pthread_join(connector, NULL));
}

/*
 * In rdma-core 44 the thread that watches accepted rsockets goes on using its table after growing has freed it, and can
 * then hang. That thread ends with its last socket, and safely adds four places to the table each time that it starts.
 * So streams are opened and closed one at a time, until the table has room for all.
 */
static void grow_rsockets_table(int listener, int count) {
  for (int places = 0; places < count; places += 4) {
    connect_stream(listener, 0);
    NEED(!rclose(clients[0]) && !rclose(servers[0]));
  }
}

static void connect_streams(int count) {
  int listener = rsocket(AF_INET, SOCK_STREAM, 0);
  NEED(listener >= 0 && !rbind(listener, (struct sockaddr *)&address, sizeof address) && !rlisten(listener, count));
  NEED(!rgetsockname(listener, (struct sockaddr *)&address, &(socklen_t){sizeof address}));
  grow_rsockets_table(listener, count);
  for (int i = 0; i < count; i++) connect_stream(listener, i);
  model_set_paused(1);
}

static void give(int socket, int size) { NEED(rsend(socket, buffer, size, MSG_DONTWAIT) == size); }
static void take(int socket, int size) { NEED(rrecv(socket, buffer, size, MSG_DONTWAIT) == size); }

/* A reader gives room back only as it returns to wait. */
static void wait_again(int socket) { NEED(rrecv(socket, buffer, 1, MSG_DONTWAIT) < 0 && errno == EWOULDBLOCK); }

static void step(void) { model_progress(); }

static void run_round_trips(void) {
  for (int i = 0; i < SMALL_STREAMS; i++) {
    take(servers[i], SMALL), give(servers[i], SMALL);
    take(clients[i], SMALL), give(clients[i], SMALL);
  }
}

static void run_transfers(void) {
  for (int i = 0; i < LARGE_STREAMS; i++) take(servers[i], LARGE), wait_again(servers[i]), give(clients[i], LARGE);
}

static struct rdma_cm_id *reader;
static struct ibv_mr *source, *target;
static int blocks, block_bytes;

static void *accept_reader(void *listener) {
  struct rdma_cm_id *server;
  NEED(!rdma_get_request(listener, &server));
  size_t bytes = (size_t)blocks * block_bytes;
  NEED(source = rdma_reg_read(server, memset(aligned_alloc(4096, bytes), 1, bytes), bytes));
  NEED(!rdma_accept(server, NULL));
  return NULL;
}

static void connect_reader(int count, int size) {
  blocks = count, block_bytes = size;
  struct ibv_qp_init_attr queues = {.cap = {SMALL_BLOCKS, 1, 1, 1, 0}, .qp_type = IBV_QPT_RC};
  struct rdma_addrinfo *passive, *active, hints = {.ai_flags = RAI_PASSIVE, .ai_port_space = RDMA_PS_TCP};
  struct rdma_cm_id *listener;
  NEED(!rdma_getaddrinfo("192.0.2.1", "7471", &hints, &passive) && !rdma_create_ep(&listener, passive, NULL, &queues));
  hints.ai_flags = 0;
  NEED(!rdma_listen(listener, 1) && !rdma_getaddrinfo("192.0.2.1", "7471", &hints, &active));
  pthread_t acceptor;
  NEED(!pthread_create(&acceptor, NULL, accept_reader, listener));
  NEED(!rdma_create_ep(&reader, active, NULL, &queues) && !rdma_connect(reader, NULL));
  NEED(!pthread_join(acceptor, NULL));
  NEED(target = rdma_reg_msgs(reader, aligned_alloc(4096, source->length), source->length));
}

/* Each call's reads share a doorbell and a completion. The model's own thread carries them out. */
static void run_fetches(void) {
  static struct ibv_sge entries[CALL];
  static struct ibv_send_wr reads[CALL];
  int call = blocks < CALL ? blocks : CALL;
  for (int first = 0; first < blocks; first += call) {
    for (int i = 0; i < call; i++) {
      size_t offset = (size_t)(first + i) * block_bytes;
      entries[i] = (struct ibv_sge){(uintptr_t)target->addr + offset, block_bytes, target->lkey};
      reads[i].next = i == call - 1 ? NULL : &reads[i + 1];
      reads[i].sg_list = &entries[i], reads[i].num_sge = 1, reads[i].opcode = IBV_WR_RDMA_READ;
      reads[i].send_flags = i == call - 1 ? IBV_SEND_SIGNALED : 0;
      reads[i].wr.rdma.remote_addr = (uintptr_t)source->addr + offset, reads[i].wr.rdma.rkey = source->rkey;
    }
    NEED(!ibv_post_send(reader->qp, reads, &(struct ibv_send_wr *){NULL}));
  }
  for (int done = 0; done < blocks;) {
    struct ibv_wc completion;
    int found = ibv_poll_cq(reader->send_cq, 1, &completion);
    NEED(found == 0 || (found == 1 && completion.status == IBV_WC_SUCCESS));
    done += found * call;
  }
}

static void nothing(void) {}

int main(int argc, char **argv) {
  NEED(argc == 2 && inet_pton(AF_INET, "192.0.2.1", &address.sin_addr) == 1);
  if (!strncmp(argv[1], "fetch-", 6)) {
    strcmp(argv[1], "fetch-4k") ? connect_reader(LARGE_BLOCKS, LARGE_BLOCK) : connect_reader(SMALL_BLOCKS, SMALL_BLOCK);
    take_turns(nothing, (struct variant[]){{"post+poll_cq", run_fetches}, {0}}, blocks);
  } else if (!strcmp(argv[1], "stream-64k")) {
    connect_streams(LARGE_STREAMS);
    for (int i = 0; i < LARGE_STREAMS; i++) wait_again(servers[i]), give(clients[i], LARGE);
    take_turns(step, (struct variant[]){{"rsockets", run_transfers}, {0}}, LARGE_STREAMS);
  } else {
    connect_streams(SMALL_STREAMS);
    for (int i = 0; i < SMALL_STREAMS; i++) give(servers[i], SMALL), give(clients[i], SMALL);
    take_turns(step, (struct variant[]){{"rsockets", run_round_trips}, {0}}, SMALL_STREAMS);
  }
}
