/* The connection manager, through librdmacm. */
#include <arpa/inet.h>
#include <poll.h>
#include <rdma/rdma_cma.h>
#include <signal.h>
#include <sys/wait.h>

#include "fixture.h"

enum { PORT = 7471, NO_SERVICE = 8, CONSUMER_REJECT = 28 };

static struct sockaddr *at(const char *host, uint16_t port) {
  struct sockaddr_in6 *address = calloc(1, sizeof *address);
  *address = (struct sockaddr_in6){.sin6_family = strchr(host, ':') ? AF_INET6 : AF_INET, .sin6_port = htons(port)};
  void *bytes = strchr(host, ':') ? (void *)&address->sin6_addr : &((struct sockaddr_in *)address)->sin_addr;
  EQUAL(inet_pton(address->sin6_family, host, bytes), 1);
  return (struct sockaddr *)address;
}

/* Each has a channel of its own. */
static struct rdma_cm_id *make_id(void) {
  struct rdma_cm_id *id;
  OK(rdma_create_id(MADE(rdma_create_event_channel()), &id, NULL, RDMA_PS_TCP));
  return id;
}

static struct rdma_cm_event expect(struct rdma_cm_id *id, enum rdma_cm_event_type type, int status) {
  static char private_data[256];
  struct rdma_cm_event *event;
  OK(rdma_get_cm_event(id->channel, &event));
  struct rdma_cm_event copy = *event;
  if (copy.param.conn.private_data_len) {
    copy.param.conn.private_data = memcpy(private_data, copy.param.conn.private_data, copy.param.conn.private_data_len);
  }
  OK(rdma_ack_cm_event(event));
  EQUAL(copy.event, type);
  EQUAL(copy.status, status);
  return copy;
}

static bool stays_quiet(struct rdma_cm_id *id) {
  return !poll(&(struct pollfd){.fd = id->channel->fd, .events = POLLIN}, 1, 50);
}

static struct rdma_cm_id *listen_on(const char *host, int backlog) {
  struct rdma_cm_id *id = make_id();
  OK(rdma_bind_addr(id, at(host, PORT)));
  OK(rdma_listen(id, backlog));
  return id;
}

static void give_qp(struct rdma_cm_id *id) {
  OK(rdma_create_qp(id, NULL, &(struct ibv_qp_init_attr){.qp_type = IBV_QPT_RC, .cap = {4, 4, 1, 1, 0}}));
}

static struct rdma_cm_id *route_to(const char *host) {
  struct rdma_cm_id *id = make_id();
  OK(rdma_resolve_addr(id, NULL, at(host, PORT), 100));
  expect(id, RDMA_CM_EVENT_ADDR_RESOLVED, 0);
  OK(rdma_resolve_route(id, 100));
  expect(id, RDMA_CM_EVENT_ROUTE_RESOLVED, 0);
  give_qp(id);
  return id;
}

static struct rdma_cm_id *call(const char *host) {
  struct rdma_cm_id *id = route_to(host);
  OK(rdma_connect(id, NULL));
  return id;
}

static struct rdma_cm_id *take_request(struct rdma_cm_id *listener) {
  struct rdma_cm_id *id = expect(listener, RDMA_CM_EVENT_CONNECT_REQUEST, 0).id;
  give_qp(id);
  return id;
}

static struct ibv_qp_attr attributes_of(struct rdma_cm_id *id) {
  struct ibv_qp_attr attributes;
  OK(ibv_query_qp(id->qp, &attributes, IBV_QP_STATE, &(struct ibv_qp_init_attr){0}));
  return attributes;
}

TEST(cm_handshake_sets_up_both_queue_pairs) {
  struct rdma_cm_id *listener = listen_on("::", 0), *client = route_to("2001:db8::1");
  struct rdma_conn_param asked = {.private_data = (char[57]){"hello"},
                                  .private_data_len = 57,
                                  .initiator_depth = 4,
                                  .responder_resources = 2,
                                  .retry_count = 5,
                                  .rnr_retry_count = 3};
  REFUSED(!rdma_connect(client, &asked), EINVAL);
  asked.private_data_len = 6;
  OK(rdma_connect(client, &asked));
  struct rdma_cm_event request = expect(listener, RDMA_CM_EVENT_CONNECT_REQUEST, 0);
  EQUAL(request.param.conn.private_data_len, 56);
  OK(strcmp(request.param.conn.private_data, "hello"));
  EQUAL(request.param.conn.responder_resources, 4);
  struct rdma_cm_id *server = request.id;
  EQUAL(rdma_get_dst_port(server), rdma_get_src_port(client));
  give_qp(server);
  OK(rdma_accept(server,
                 &(struct rdma_conn_param){.responder_resources = 1, .initiator_depth = 2, .rnr_retry_count = 6}));
  EQUAL(expect(client, RDMA_CM_EVENT_ESTABLISHED, 0).param.conn.private_data_len, 196);
  expect(server, RDMA_CM_EVENT_ESTABLISHED, 0);

  struct ibv_qp_attr near = attributes_of(client), far = attributes_of(server);
  EQUAL(near.dest_qp_num, server->qp->qp_num);
  EQUAL(near.sq_psn, far.rq_psn);
  EQUAL(near.max_rd_atomic, 1);
  EQUAL(near.rnr_retry, 6);
  EQUAL(far.rnr_retry, 3);
  EQUAL(far.retry_cnt, 5);
  EQUAL(far.timeout, 18);
  EQUAL(far.ah_attr.grh.sgid_index, 5);
}

TEST(cm_disconnect_ends_only_once_the_peer_answers) {
  struct rdma_cm_id *listener = listen_on("192.0.2.1", 0), *client = call("192.0.2.1"),
                    *server = take_request(listener);
  OK(rdma_accept(server, NULL));
  expect(client, RDMA_CM_EVENT_ESTABLISHED, 0);
  expect(server, RDMA_CM_EVENT_ESTABLISHED, 0);
  OK(rdma_disconnect(client));
  expect(server, RDMA_CM_EVENT_DISCONNECTED, 0);
  CHECK(stays_quiet(client));
  EQUAL(attributes_of(server).qp_state, IBV_QPS_RTS);
  OK(rdma_disconnect(server));
  expect(client, RDMA_CM_EVENT_DISCONNECTED, 0);
  expect(client, RDMA_CM_EVENT_TIMEWAIT_EXIT, 0);
}

TEST(cm_rejections_tell_their_reason) {
  expect(call("192.0.2.1"), RDMA_CM_EVENT_REJECTED, NO_SERVICE);
  struct rdma_cm_id *listener = listen_on("192.0.2.1", 0);
  expect(call("2001:db8::1"), RDMA_CM_EVENT_REJECTED, CONSUMER_REJECT);
  struct rdma_cm_id *client = call("192.0.2.1");
  OK(rdma_reject(take_request(listener), "no", 3));
  OK(strcmp(expect(client, RDMA_CM_EVENT_REJECTED, CONSUMER_REJECT).param.conn.private_data, "no"));

  client = call("192.0.2.1");
  CHECK(!stays_quiet(listener));
  OK(rdma_destroy_id(listener));
  expect(client, RDMA_CM_EVENT_REJECTED, CONSUMER_REJECT);
}

TEST(cm_request_whose_client_gave_up_cannot_be_accepted) {
  struct rdma_cm_id *listener = listen_on("0.0.0.0", 0), *client = call("192.0.2.1"), *server = take_request(listener);
  rdma_destroy_qp(client);
  OK(rdma_destroy_id(client));
  /* Messages keep their order, so this one shows that the rejection has arrived. */
  expect(call("2001:db8::1"), RDMA_CM_EVENT_REJECTED, CONSUMER_REJECT);
  CHECK(stays_quiet(server));
  REFUSED(!rdma_accept(server, NULL), EINVAL);
}

TEST(cm_request_beyond_the_backlog_comes_again) {
  struct rdma_cm_id *listener = listen_on("0.0.0.0", 1);
  call("192.0.2.1");
  struct rdma_cm_id *second = call("192.0.2.1");
  expect(call("2001:db8::1"), RDMA_CM_EVENT_REJECTED, CONSUMER_REJECT);
  take_request(listener);
  CHECK(stays_quiet(listener));
  EQUAL(rdma_get_dst_port(take_request(listener)), rdma_get_src_port(second));
}

TEST(cm_addresses_are_checked) {
  REFUSED(!rdma_bind_addr(make_id(), at("192.0.2.9", 0)), EADDRNOTAVAIL);
  REFUSED(!rdma_resolve_addr(make_id(), NULL, at("203.0.113.1", PORT), 10), ENETUNREACH);
  struct rdma_cm_id *id = make_id();
  OK(rdma_resolve_addr(id, NULL, at("192.0.2.9", PORT), 10));
  expect(id, RDMA_CM_EVENT_ADDR_ERROR, -ETIMEDOUT);
  OK(rdma_resolve_addr(id, NULL, at("127.0.0.1", PORT), 10));
  expect(id, RDMA_CM_EVENT_ADDR_RESOLVED, 0);
  REFUSED(!rdma_resolve_route(id, 10), ENODEV);
  listen_on("192.0.2.1", 0);
  REFUSED(!rdma_bind_addr(make_id(), at("192.0.2.1", PORT)), EADDRINUSE);
  REFUSED(!rdma_bind_addr(make_id(), at("0.0.0.0", PORT)), EADDRNOTAVAIL);
  OK(rdma_bind_addr(make_id(), at("2001:db8::1", PORT)));
}

TEST(cm_peer_that_is_killed_disconnects_and_frees_its_port) {
  int ready[2];
  OK(pipe(ready));
  pid_t child = fork();
  if (!child) {
    alarm(30);
    struct rdma_cm_id *listener = listen_on("192.0.2.1", 0);
    EQUAL(write(ready[1], "", 1), 1);
    OK(rdma_accept(take_request(listener), NULL));
    expect(listener, RDMA_CM_EVENT_ESTABLISHED, 0);
    take_request(listener);
    EQUAL(write(ready[1], "", 1), 1);
    pause();
  }
  close(ready[1]);
  EQUAL(read(ready[0], &(char){0}, 1), 1);
  REFUSED(!rdma_bind_addr(make_id(), at("192.0.2.1", PORT)), EADDRINUSE);
  struct rdma_cm_id *connected = call("192.0.2.1");
  expect(connected, RDMA_CM_EVENT_ESTABLISHED, 0);
  struct rdma_cm_id *pending = call("192.0.2.1");
  EQUAL(read(ready[0], &(char){0}, 1), 1);
  OK(kill(child, SIGKILL));
  expect(connected, RDMA_CM_EVENT_DISCONNECTED, 0);
  expect(pending, RDMA_CM_EVENT_REJECTED, CONSUMER_REJECT);
  EQUAL(waitpid(child, NULL, 0), child);
  listen_on("192.0.2.1", 0);
}

TEST(cm_closing_a_channel_destroys_what_is_on_it) {
  struct rdma_cm_id *client = route_to("192.0.2.1");
  int before = model_live_objects();
  struct rdma_cm_id *listener = listen_on("192.0.2.1", 0);
  OK(rdma_connect(client, NULL));
  CHECK(!stays_quiet(listener));
  EQUAL(model_live_objects(), before + 3);
  rdma_destroy_event_channel(listener->channel);
  EQUAL(model_live_objects(), before);
  expect(client, RDMA_CM_EVENT_REJECTED, CONSUMER_REJECT);
}

TEST(cm_hears_of_a_removal_and_works_after_it) {
  struct rdma_cm_id *listener = listen_on("192.0.2.1", 0);
  model_remove_device();
  expect(listener, RDMA_CM_EVENT_DEVICE_REMOVAL, 0);
  REFUSED(!rdma_listen(listener, 0), ENXIO);
  OK(rdma_destroy_id(listener));
  EQUAL(model_live_objects(), 1); /* the channel */
  listen_on("192.0.2.1", 0);
}
