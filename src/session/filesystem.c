#include "session/filesystem.h"

#include <errno.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <sys/xattr.h>

#include "base/mem.h"
#include "base/path.h"

#define UNFIT "which cannot hold a session"

enum fitness {
	FIT,
	FIT_WITH_ATTRIBUTES,
	NEVER_FIT
};

/* Numbers stand where the headers of Linux 5.15 have no name. */
static const struct kind {
	uint32_t magic;
	enum fitness fitness;
	const char *name;
} kinds[] = {
	{EXT4_SUPER_MAGIC, FIT, "ext4"},
	{XFS_SUPER_MAGIC, FIT, "xfs"},
	{BTRFS_SUPER_MAGIC, FIT, "btrfs"},
	{F2FS_SUPER_MAGIC, FIT, "f2fs"},
	{TMPFS_MAGIC, FIT_WITH_ATTRIBUTES, "tmpfs"},
	{0x2fc12fc1, FIT_WITH_ATTRIBUTES, "ZFS"},
	{OVERLAYFS_SUPER_MAGIC, NEVER_FIT, "overlayfs"},
	{NFS_SUPER_MAGIC, NEVER_FIT, "NFS"},
	{ECRYPTFS_SUPER_MAGIC, NEVER_FIT, "ecryptfs"},
	{V9FS_MAGIC, NEVER_FIT, "9p"},
	{MSDOS_SUPER_MAGIC, NEVER_FIT, "FAT"},
	{RAMFS_MAGIC, NEVER_FIT, "ramfs"},
	{0x2011bab0, NEVER_FIT, "exFAT"},
	{0x65735546, NEVER_FIT, "FUSE"},
	{0xff534d42, NEVER_FIT, "SMB"},
	{0xfe534d42, NEVER_FIT, "SMB"},
	{0x00c36400, NEVER_FIT, "CephFS"},
};

static const struct kind unknown = {0, FIT_WITH_ATTRIBUTES, "an unknown filesystem"};

static const struct kind *find_kind(uint32_t magic)
{
	for (size_t i = 0; i < LENGTH(kinds); i++)
		if (kinds[i].magic == magic)
			return &kinds[i];
	return &unknown;
}

/* Without user attributes an overlay mounts all the same, and fails at the first "rm -r". */
static const char *find_flaw(const struct kind *kind, const char *path)
{
	if (kind->fitness != FIT_WITH_ATTRIBUTES)
		return kind->fitness == FIT ? NULL : UNFIT;
	if (getxattr(path, "user.overlay.opaque", NULL, 0) >= 0 || errno != EOPNOTSUPP)
		return NULL;
	return kind->magic == TMPFS_MAGIC ? UNFIT " before Linux 6.6"
					  : UNFIT " without extended attributes";
}

struct filesystem filesystem_of(const char *path)
{
	struct statfs status;

	if (statfs(path, &status) == 0) {
		const struct kind *kind = find_kind((uint32_t)status.f_type);

		return (struct filesystem){kind->name, find_flaw(kind, path),
					   kind->magic == TMPFS_MAGIC};
	}
	/* Any other failure will be reported by whoever opens the path. */
	if (errno != ENOENT || !*path_name(path))
		return (struct filesystem){.name = unknown.name};

	AUTO(mem) char *parent = path_parent(path);

	return filesystem_of(parent);
}
