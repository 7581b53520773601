/* The files of sysfs that change while a process runs. They stand in front of those of `write-sysfs`. */
#pragma once
#include <stdbool.h>

/* False if the path names no such file. Otherwise `*fd` is its contents as of now, or -1 with errno. Takes the lock. */
bool sysfs_open(const char *path, int *fd);
