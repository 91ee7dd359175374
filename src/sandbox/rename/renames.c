/*
 * Without privileges, overlayfs refuses such a rename with EXDEV. So a seccomp filter halts each
 * rename, the helper copies the directory up into the upper layer, and the call goes on.
 *
 * The helper never renames on the caller's behalf. The kernel does, with the caller's own rights,
 * mounts and Landlock rules. So nothing that is read from the caller needs to be true: the worst
 * that a lie achieves is a copied-up directory, which holds what it held before.
 */
#include "sandbox/rename/renames.h"

#include <errno.h>
#include <seccomp.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/fs/fs.h"
#include "sandbox/confine.h"
#include "sandbox/rename/copy_up_dir.h"
#include "sandbox/rename/syscall_args.h"

/* An `rw` rule may show an overlay of the host's, where a copy-up would touch real files. */
static bool is_on_a_layer(struct renames *helper, const struct statx *dir)
{
	AUTO(mem) char *device = text_format(" %u:%u ", dir->stx_dev_major, dir->stx_dev_minor);

	if (helper->mounts.size == 0 &&
	    fs_read(helper->proc, "1/mountinfo", SIZE_MAX, &helper->mounts) < 0)
		bytes_truncate(&helper->mounts,
			       0); /* the rename gives EXDEV; the next one reads again */

	/* Blanks in paths are escaped there, so neither text can be part of one. */
	const char *line = strstr(bytes_text(&helper->mounts), device);
	const char *type = line ? strstr(line, " - ") : NULL;

	return type && text_after(type, " - overlay ephemeral ");
}

static bool is_same(const struct statx *a, const struct statx *b)
{
	return a->stx_mnt_id == b->stx_mnt_id && a->stx_ino == b->stx_ino;
}

static bool lies_within(int dir, const struct statx *top)
{
	AUTO(fd) int at = fs_open(dir, "", O_PATH);
	struct statx here, below = {0};

	while (copy_up_stat(at, "", &here) == 0 && !is_same(&here, &below)) {
		int above = openat(at, "..", O_PATH | O_CLOEXEC);

		fd_cleanup(&at);
		at = above;
		if (is_same(&here, top))
			return true;
		below = here;
	}
	return false;
}

static bool has_entries(const struct operand *operand)
{
	AUTO(fd) int dir = fs_open_dir(operand->dir, operand->name);
	AUTO(strings) struct strings names = {0};

	return fs_list(dir, &names) == 0 && names.count > 0;
}

static bool may_write(int dir, const char *name)
{
	return syscall(SYS_faccessat2, dir, name, W_OK, AT_EACCESS | AT_EMPTY_PATH) == 0;
}

/* A copy-up takes the whole tree, so none is made for a call that fails anyway. */
static bool can_move(const struct operand *from, const struct operand *to)
{
	struct statx here, there;

	if (!S_ISDIR(from->status.stx_mode))
		return false;
	if (copy_up_stat(from->dir, "", &here) < 0 || copy_up_stat(to->dir, "", &there) < 0)
		return false;
	if (here.stx_mnt_id != there.stx_mnt_id || here.stx_mnt_id != from->status.stx_mnt_id)
		return false;
	if (!may_write(from->dir, "") || !may_write(to->dir, ""))
		return false;
	/* A directory that gets another parent has its ".." rewritten. */
	if (!is_same(&here, &there) && !may_write(from->dir, from->name))
		return false;
	return !is_same(&from->status, &to->status) && !lies_within(to->dir, &from->status);
}

static bool target_suits(const struct operand *to, unsigned flags)
{
	if (!to->status.stx_mode)
		return flags == 0 || flags == RENAME_NOREPLACE;
	return flags == RENAME_EXCHANGE || (flags == 0 && S_ISDIR(to->status.stx_mode));
}

/* If it fails, all is as it was, and the caller gets its EXDEV. */
static void copy_up(const struct operand *operand)
{
	/* A rename does not mind the modes inside the tree. These reach only the user's files. */
	confine_use_capabilities(true);
	copy_up_dir(operand->dir, operand->name);
	confine_use_capabilities(false);
}

/* Gives an errno for the call to fail with, or 0 for it to go on. */
static int consider(struct renames *helper, struct rename_call *call)
{
	struct operand *from = &call->from, *to = &call->to;
	bool exchanges = call->flags == RENAME_EXCHANGE;

	if (operand_resolve(from) < 0 || !from->status.stx_mode)
		return 0;
	if (!S_ISDIR(from->status.stx_mode) && !exchanges)
		return 0;
	if (operand_resolve(to) < 0 || !target_suits(to, call->flags))
		return 0;
	if (can_move(from, to) && is_on_a_layer(helper, &from->status)) {
		/* Overlayfs would say EXDEV first, and the caller would try to copy. */
		if (!exchanges && has_entries(to))
			return ENOTEMPTY;
		copy_up(from);
	}
	if (exchanges && can_move(to, from) && is_on_a_layer(helper, &to->status))
		copy_up(to);
	return 0;
}

static int change_root(int dir)
{
	return fchdir(dir) < 0 ? -1 : chroot(".");
}

/* Paths are looked up from the caller's root, and without capabilities, as the caller would. */
int renames_attend(struct renames *helper, int listener, const struct seccomp_notif *request)
{
	int number = request->data.nr;
	bool is_rename = number == SCMP_SYS(rename) || number == SCMP_SYS(renameat) ||
			 number == SCMP_SYS(renameat2);

	if (!is_rename || rename_call_moves_a_file(helper->proc, request))
		return 0;

	AUTO(rename_call) struct rename_call call = RENAME_CALL_INIT;
	int code = 0;

	/* If the call still waits, its process id has not passed to another meanwhile. */
	if (rename_call_read(&call, helper->proc, request) < 0 ||
	    ioctl(listener, SECCOMP_IOCTL_NOTIF_ID_VALID, &request->id) < 0)
		return 0;
	if (change_root(call.root) == 0 && confine_use_capabilities(false) == 0)
		code = consider(helper, &call);
	confine_use_capabilities(true);
	/*
	 * Leaves the caller's root again. To stay there would keep a nested sandbox's mounts busy.
	 */
	change_root(helper->root);
	return code;
}

void renames_each_call(void (*visit)(int number, void *context), void *context)
{
	visit(SCMP_SYS(rename), context);
	visit(SCMP_SYS(renameat), context);
	visit(SCMP_SYS(renameat2), context);
}
