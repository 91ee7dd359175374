#include "base/fs/mountinfo.h"

#include <mntent.h>
#include <stdio.h>

#include "base/failure.h"
#include "base/path.h"

void mountinfo_list(struct strings *points)
{
	FILE *table = setmntent("/proc/self/mounts", "re");
	struct mntent mount;
	char line[32768];

	if (!could_read(table ? 0 : -1, "/proc/self/mounts"))
		return;
	while (getmntent_r(table, &mount, line, sizeof(line)))
		strings_add(points, mount.mnt_dir);
	if (ferror(table))
		failure_note_read("/proc/self/mounts");
	endmntent(table);
}

bool mountinfo_lie_below(const struct strings *points, const char *dir)
{
	ARRAY_EACH(point, points) {
		const char *rest = path_below(*point, dir);

		if (rest && *rest)
			return true;
	}
	return false;
}
