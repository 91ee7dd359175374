/*
 * Mount operations between descriptors, so that no path is resolved twice.
 * On failure they give -1 and set errno.
 */
#pragma once

#include <stdint.h>
#include <sys/types.h>

enum mount_limits {
	MOUNT_WRITABLE = 0,
	MOUNT_READ_ONLY = 1 << 0,
	MOUNT_DEVICES = 1 << 1, /* device nodes stay usable */
};

/* Mounts a new filesystem of type over point; flags are those of mount(2). */
int mounts_new(int point, const char *type, unsigned long flags, const char *options);
int mounts_tmpfs(int point, mode_t mode);
int mounts_resize_tmpfs(int root, uint64_t size);
/* A copy of the mounts at and below source that is attached nowhere. */
int mounts_clone(int source, enum mount_limits limits);
int mounts_bind(int source, int point, enum mount_limits limits);
int mounts_move(int root, const char *path);
/* Makes the one mount whose root is fd read-only. */
int mounts_seal(int fd);
