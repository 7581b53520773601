#include "sysfs.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "clock.h"
#include "descriptor.h"
#include "device.h"

enum { TEXT_SIZE = 64 };

/* Each writes the file's text, or returns false where the kernel gives EINVAL. */
typedef bool show(const struct device *device, unsigned index, char text[TEXT_SIZE]);

static bool show_gid(const struct device *device, unsigned index, char text[TEXT_SIZE]) {
  if (index >= device->gid_table_length) return false;
  const uint8_t *bytes = device->gids[index].bytes;
  for (int i = 0; i < 16; i += 2) text += sprintf(text, "%02x%02x%c", bytes[i], bytes[i + 1], i < 14 ? ':' : '\n');
  return true;
}

static bool show_gid_type(const struct device *device, unsigned index, char text[TEXT_SIZE]) {
  const struct gid *gid = device_gid(device, index);
  return gid && snprintf(text, TEXT_SIZE, "%s\n", gid->type == IBV_GID_TYPE_ROCE_V2 ? "RoCE v2" : "IB/RoCE v1");
}

static bool show_interface(const struct device *device, unsigned index, char text[TEXT_SIZE]) {
  const struct gid *gid = device_gid(device, index);
  return gid && *gid->interface && snprintf(text, TEXT_SIZE, "%s\n", gid->interface);
}

static bool show_lid(const struct device *device, unsigned index, char text[TEXT_SIZE]) {
  (void)index;
  return snprintf(text, TEXT_SIZE, "0x%x\n", device->lid);
}

/* The kernel asks the card again only once its last answer is older than hw_counters/lifespan. */
static bool show_out_of_buffer(const struct device *device, unsigned index, char text[TEXT_SIZE]) {
  enum { LIFESPAN_NANOSECONDS = 10000000 };
  static struct reading {
    uint64_t time;
    uint32_t value;
  } readings[2];
  (void)index;
  struct reading *last = &readings[device_index(device)];
  uint64_t now = now_nanoseconds();
  if (now - last->time > LIFESPAN_NANOSECONDS) *last = (struct reading){now, device->out_of_buffer};
  return snprintf(text, TEXT_SIZE, "%u\n", last->value);
}

/* Under the port's folder. A name that ends in a slash is a folder of numbered files. */
static const struct {
  const char *name;
  show *show;
} files[] = {
    {"gids/", show_gid},
    {"gid_attrs/types/", show_gid_type},
    {"gid_attrs/ndevs/", show_interface},
    {"lid", show_lid},
    {"hw_counters/out_of_buffer", show_out_of_buffer},
};

static int open_text(const char *text) {
  int fd = memfd_create("mlx5-model-sysfs", MFD_CLOEXEC);
  if (fd < 0 || pwrite(fd, text, strlen(text), 0) >= 0) return fd;
  libc_close(fd);
  return fail_with(ENOMEM);
}

bool sysfs_open(const char *path, int *fd) {
  const char *rest = strstr(path, "/class/infiniband/mlx5_"), *root = rest ? getenv("SYSFS_PATH") : NULL;
  if (!root || strncmp(path, root, strlen(root))) return false;
  char number;
  int length = 0;
  if (sscanf(rest, "/class/infiniband/mlx5_%c/ports/1/%n", &number, &length) != 1 || !length) return false;
  if (number != '0' && number != '1') return false;
  rest += length;
  for (size_t i = 0; i < COUNT(files); i++) {
    size_t name_length = strlen(files[i].name);
    bool numbered = files[i].name[name_length - 1] == '/';
    if (strncmp(rest, files[i].name, name_length) || numbered != (rest[name_length] != '\0')) continue;
    char text[TEXT_SIZE];
    lock();
    bool shown = files[i].show(device_with_index(number - '0'), strtoul(rest + name_length, NULL, 10), text);
    unlock();
    *fd = shown ? open_text(text) : fail_with(EINVAL);
    return true;
  }
  return false;
}
