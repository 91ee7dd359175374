/*
 * An agent may leave files of mode 000 and read-only directories. To read and replace them without
 * touching their modes, ephemeral enters a user namespace that maps only its own ids: there it
 * holds capabilities over the user's own files, and over nothing else.
 *
 * From inside, other users and groups have no name, and setuid programs do not work. So one
 * process stays outside, to run the user's programs (pager, hooks, diff tool) and to set groups and
 * ACLs.
 */
#pragma once

#include "base/process.h"

/* Writes the identity maps of a user namespace that the caller has just entered. */
MUST_CHECK int userns_map_ids(uid_t uid, gid_t gid, struct error *err);
/* The same, where the caller's ids from outside get other numbers. */
MUST_CHECK int userns_map_ids_as(uid_t uid, gid_t gid, uid_t outer_uid, gid_t outer_gid,
				 struct error *err);
/* Enters the namespace. It does nothing for root, or the second time. */
MUST_CHECK int userns_take_rights(struct error *err);

/* Starts a program outside the namespace. One at a time: userns_wait_outside must follow. */
MUST_CHECK int userns_start_outside(const struct process *process, struct error *err);
/* Gives its status as process_wait does. */
int userns_wait_outside(void);
/* These three give -1 and set errno. */
/* Has work, which gives -1 and sets errno too, write to fd from outside the namespace. */
MUST_CHECK int userns_ask(int (*work)(int fd), int fd);
/* Gives fd the group of model, and for root its owner too. Both may be O_PATH. */
int userns_copy_group(int model, int fd);
/* Gives fd the ACLs of model, with the users and groups that have no name in the namespace. */
int userns_copy_acls(int model, int fd);
