/*
 * Another user, in name only: a nested user namespace in which the sandbox's one id has another
 * number. Any program inside could make one. Its capabilities reach no mount, no network and no
 * file of another owner, since those belong to the namespaces above it.
 */
#pragma once

#include <sys/types.h>

#include "base/error.h"

/* For a process inside the sandbox, with one thread. */
MUST_CHECK int become_user(uid_t uid, gid_t gid, struct error *err);
