/* File locks whose wait is never silent. On failure these give -1 and set errno. */
#pragma once

#include <sys/types.h>

#include "base/mem.h"

/* As flock. awaited completes "waiting for ...". */
MUST_CHECK int lock_wait(int fd, int operation, const char *awaited);
/* Locks one byte, with F_RDLCK, F_WRLCK or F_UNLCK. Without awaited it fails with EAGAIN. */
MUST_CHECK int lock_byte(int fd, short type, off_t byte, const char *awaited);
