#include "xrc.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "command.h"

static bool same_domain(const struct xrc_domain *a, const struct xrc_domain *b) {
  return a == b || (a->inode && a->inode == b->inode && a->file_system == b->file_system &&
                    a->object.context->device == b->object.context->device);
}

static int check_sharing(const struct xrc_domain *wanted, uint32_t flags) {
  FOR_EACH (const struct xrc_domain, domain, XRC_DOMAIN) {
    if (same_domain(domain, wanted)) return flags & O_EXCL ? refuse(EINVAL, "the file has an XRC domain already") : 0;
  }
  return flags & O_CREAT ? 0 : refuse(EAGAIN, "the file has no XRC domain");
}

int open_xrc_domain(struct command *command) {
  const struct ib_uverbs_open_xrcd *request = command->request;
  struct xrc_domain wanted = {.object.context = command->context};
  if ((int)request->fd != -1) {
    struct stat file;
    if (fstat((int)request->fd, &file)) return refuse(EBADF, "%d is no descriptor", (int)request->fd);
    wanted.file_system = file.st_dev;
    wanted.inode = file.st_ino;
    int error = check_sharing(&wanted, request->oflags);
    if (error) return error;
  }
  struct xrc_domain *domain = object_create(XRC_DOMAIN, command->context, sizeof *domain, NULL);
  domain->file_system = wanted.file_system;
  domain->inode = wanted.inode;
  ((struct ib_uverbs_open_xrcd_resp *)command->reply)->xrcd_handle = domain->object.number;
  return 0;
}

int close_xrc_domain(struct command *command) {
  const struct ib_uverbs_close_xrcd *request = command->request;
  return destroy_by_handle(command, XRC_DOMAIN, request->xrcd_handle, NULL);
}

bool xrc_select(struct queue *responder, uint32_t srq_number) {
  struct shared_receive_queue *srq = object_with_number(SHARED_RECEIVE_QUEUE, srq_number);
  if (!srq || !srq->xrc_domain || !same_domain(srq->xrc_domain, responder->xrc_domain)) return false;
  responder->srq = srq;
  responder->receive_cq = srq->cq;
  responder->domain = srq->domain;
  responder->user_index = srq->user_index;
  return true;
}

void xrc_deselect(struct queue *responder) {
  responder->srq = NULL;
  responder->receive_cq = NULL;
  responder->domain = NULL;
}
