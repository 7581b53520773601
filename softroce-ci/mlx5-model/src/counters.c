#include "counters.h"

#include <limits.h>

#include "ioctl.h"

static void release_counters(void *self) { free(((struct counters *)self)->points); }

int create_counters(struct command *command) {
  struct object *counters = object_create(FLOW_COUNTERS, command->context, sizeof(struct counters), release_counters);
  attribute_set_handle(command, UVERBS_ATTR_CREATE_COUNTERS_HANDLE, counters->number);
  return 0;
}

int counters_attach(struct counters *counters, const struct mlx5_ib_create_flow *driver_request) {
  enum { MAX_POINTS = USHRT_MAX / sizeof(struct mlx5_ib_flow_counters_desc) };
  uint32_t count = driver_request->ncounters_data ? driver_request->data->ncounters : 0;
  if (driver_request->ncounters_data > 1 || count > MAX_POINTS) return refuse(EINVAL, "there are too many counters");
  if (counters->object.users) return count ? refuse(EINVAL, "the counters have their points already") : 0;
  if (!count) return refuse(EINVAL, "the counters have no point attached");
  const struct mlx5_ib_flow_counters_desc *points = POINTER(driver_request->data->counters_data);
  for (uint32_t i = 0; i < count; i++) {
    if (points[i].description >= COUNTED_KINDS) return refuse(EINVAL, "only packets and bytes can be counted");
  }
  free(counters->points);
  counters->points = memcpy(allocate(count * sizeof *points), points, count * sizeof *points);
  counters->point_count = count;
  return 0;
}

int read_counters(struct command *command) {
  const struct counters *counters =
      object_find(command->context, FLOW_COUNTERS, attribute_value(command, UVERBS_ATTR_READ_COUNTERS_HANDLE));
  const struct ib_uverbs_attr *room = attribute_find(command, UVERBS_ATTR_READ_COUNTERS_BUFF);
  if (!counters || !room) return EINVAL;
  if (!counters->object.users) return refuse(EINVAL, "no flow uses the counters");
  if (attribute_value(command, UVERBS_ATTR_READ_COUNTERS_FLAGS) & ~IB_UVERBS_READ_COUNTERS_PREFER_CACHED) {
    return refuse(EINVAL, "the flags are unknown");
  }
  size_t words = room->len / sizeof(uint64_t);
  for (uint32_t i = 0; i < counters->point_count; i++) {
    if (counters->points[i].index >= words) return refuse(EINVAL, "a point lies beyond the %zu words read", words);
  }
  uint64_t *reading = allocate(room->len);
  for (uint32_t i = 0; i < counters->point_count; i++) {
    reading[counters->points[i].index] += counters->values[counters->points[i].description];
  }
  attribute_write(command, UVERBS_ATTR_READ_COUNTERS_BUFF, reading, words * sizeof *reading);
  free(reading);
  return 0;
}
