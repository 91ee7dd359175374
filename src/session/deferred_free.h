/* Removes a tree, without waiting for the kernel to free the blocks of its first small entries. */
#pragma once

#include "base/mem.h"

/* As remove_tree. */
MUST_CHECK int deferred_free_tree(int dir, const char *name);
