#include "multicast.h"

#include "command.h"
#include "fabric.h"

static struct attachment *find_attachment(const struct queue *queue, const uint8_t gid[16], uint16_t lid) {
  FOR_EACH (struct attachment, attachment, MULTICAST_ATTACHMENT) {
    if (attachment->queue == queue && attachment->lid == lid && !memcmp(attachment->gid, gid, 16)) return attachment;
  }
  return NULL;
}

static int member_count(const struct device *device, const uint8_t gid[16]) {
  int count = 0;
  FOR_EACH (struct attachment, attachment, MULTICAST_ATTACHMENT) {
    count += queue_device(attachment->queue) == device && !memcmp(attachment->gid, gid, 16);
  }
  return count;
}

int attach_multicast(struct command *command) {
  const struct ib_uverbs_attach_mcast *request = command->request;
  struct queue *queue = object_find(command->context, QUEUE_PAIR, request->qp_handle);
  if (!queue) return EINVAL;
  if (queue->type != IBV_QPT_UD) return refuse(EINVAL, "only a UD queue pair can join a group");
  if (!gid_is_multicast(request->gid)) return refuse(EINVAL, "the GID is not a multicast one");
  if (!command->device->ethernet && !lid_is_multicast(request->mlid)) {
    return refuse(EINVAL, "%#x is no multicast LID", request->mlid);
  }
  if (find_attachment(queue, request->gid, request->mlid)) return 0;
  if (member_count(command->device, request->gid) == MAX_GROUP_MEMBERS) return refuse(ENOMEM, "the group is full");
  struct attachment *attachment = object_create(MULTICAST_ATTACHMENT, command->context, sizeof *attachment, NULL);
  attachment->queue = object_use(attachment, queue);
  fabric_audience();
  attachment->lid = request->mlid;
  memcpy(attachment->gid, request->gid, sizeof attachment->gid);
  return 0;
}

int detach_multicast(struct command *command) {
  const struct ib_uverbs_detach_mcast *request = command->request;
  struct queue *queue = object_find(command->context, QUEUE_PAIR, request->qp_handle);
  if (!queue) return EINVAL;
  struct attachment *attachment = find_attachment(queue, request->gid, request->mlid);
  if (!attachment) return refuse(EINVAL, "the queue pair is not attached to that group");
  object_destroy(attachment);
  return 0;
}
