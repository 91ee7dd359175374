/* The sandbox's own /proc and /dev. root is the new root, point the directory to mount on. */
#pragma once

#include "base/error.h"

MUST_CHECK int proc_dev_mount_proc(int root, int point, struct error *err);
MUST_CHECK int proc_dev_mount_dev(int root, int point, struct error *err);
