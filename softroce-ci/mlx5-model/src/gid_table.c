/* Reading a port's GID table through the ioctl interface. */
#include "device.h"
#include "ioctl.h"

static struct ib_uverbs_gid_entry describe(const struct gid *gid, uint32_t index) {
  struct ib_uverbs_gid_entry entry = {
      .gid_index = index, .port_num = THE_PORT, .gid_type = gid->type, .netdev_ifindex = gid->interface_index};
  memcpy(entry.gid, gid->bytes, sizeof entry.gid);
  return entry;
}

/* The kernel lists the entries of every network namespace, each with the index that its interface has over there. */
int query_gid_table(struct command *command) {
  const struct ib_uverbs_attr *room = attribute_find(command, UVERBS_ATTR_QUERY_GID_TABLE_RESP_ENTRIES);
  uint64_t size = attribute_value(command, UVERBS_ATTR_QUERY_GID_TABLE_ENTRY_SIZE), count = 0;
  if (attribute_value(command, UVERBS_ATTR_QUERY_GID_TABLE_FLAGS)) return refuse(EINVAL, "there are no flags");
  if (!room || !size || !room->len || room->len % size) return refuse(EINVAL, "the table is no array of entries");
  for (uint32_t i = 0; i < command->device->gid_table_length; i++) {
    const struct gid *gid = device_gid(command->device, i);
    if (!gid) continue;
    if (count == room->len / size) return refuse(EINVAL, "the port has more than %u GIDs", (unsigned)count);
    struct ib_uverbs_gid_entry entry = describe(gid, i);
    memcpy(memset(POINTER(room->data + size * count++), 0, size), &entry, MIN(size, sizeof entry));
  }
  attribute_write(command, UVERBS_ATTR_QUERY_GID_TABLE_RESP_NUM_ENTRIES, &count, sizeof count);
  return 0;
}

int query_gid_entry(struct command *command) {
  uint64_t index = attribute_value(command, UVERBS_ATTR_QUERY_GID_ENTRY_GID_INDEX);
  if (attribute_value(command, UVERBS_ATTR_QUERY_GID_ENTRY_FLAGS)) return refuse(EINVAL, "there are no flags");
  if (attribute_value(command, UVERBS_ATTR_QUERY_GID_ENTRY_PORT) != THE_PORT) return refuse(EINVAL, "no such port");
  if (index >= command->device->gid_table_length) return refuse(EINVAL, "the index is beyond the GID table");
  const struct gid *gid = device_gid(command->device, index);
  if (!gid) return refuse(ENODATA, "GID index %u is empty", (unsigned)index);
  struct ib_uverbs_gid_entry entry = describe(gid, index);
  attribute_write(command, UVERBS_ATTR_QUERY_GID_ENTRY_RESP_ENTRY, &entry, sizeof entry);
  return 0;
}
