/* A send request as the card sees it, and the transports that execute it. */
#pragma once
#include "queue.h"

struct request {
  uint8_t opcode;
  bool signalled, solicited;
  __be32 immediate;     /* or the key to invalidate */
  uint32_t srq_number;  /* with XRC */
  const void *segments; /* what follows the control segment: addresses, operands and the like */
  struct buffer data;   /* gathered from, or for a read or an atomic scattered to */
  struct mlx5_cqe64 completion;
};

/* How many entries of the send ring a request takes. */
static inline uint16_t request_entries(const struct mlx5_wqe_ctrl_seg *control) {
  return ((be32toh(control->qpn_ds) & 0xff) * 16 + MLX5_SEND_WQE_BB - 1) / MLX5_SEND_WQE_BB;
}

/* What the responder's completion says of a request from the queue pair with the number `sender`. */
struct mlx5_cqe64 request_arrival(const struct request *request, uint32_t sender, const struct queue *responder);

/* Each returns SUCCESS, NOT_YET or a syndrome. */
int connected_execute(struct queue *queue, struct request *request);
int datagram_execute(struct queue *queue, const struct request *request);
int raw_packet_execute(const struct queue *queue, const struct request *request);
int segmentation_execute(const struct queue *queue, const struct request *request);

/* A bit for each other process that gets the frames of this one, and the sending of one frame. */
uint32_t frame_audience(void);
void frame_transmit(const struct queue *sender, const void *bytes, uint32_t length);
