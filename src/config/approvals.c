#include "config/approvals.h"

#include <string.h>

#include "base/failure.h"
#include "base/fs/fs.h"
#include "base/path.h"

#define HEADING "ephemeral trust "

enum {
	TRUST_FORMAT = 1,
	APPROVAL_LIMIT = 1 << 20
};

struct approval approval_for(const char *config_dir, const char *workspace, const char *hash)
{
	AUTO(mem) char *real = fs_real_path(config_dir);
	struct approval approval = {
		.dir = path_join(real, TRUST_DIR),
		.text = text_format(HEADING "%d\n%s\n%s\n", TRUST_FORMAT, hash, workspace)};

	hash_text(workspace, strlen(workspace), approval.name);
	return approval;
}

/* No link is followed here: its target would not be hidden from sessions. */
enum approval_state approval_look_up(const struct approval *approval)
{
	AUTO(mem) char *path = path_join(approval->dir, approval->name);
	AUTO(bytes) struct bytes stored = {0};

	if (!could_read(fs_read(AT_FDCWD, path, APPROVAL_LIMIT, &stored), path))
		return TRUST_NONE;

	const char *format = text_after(bytes_text(&stored), HEADING);

	if (!format)
		return TRUST_NONE;
	if (strtol(format, NULL, 10) > TRUST_FORMAT)
		return TRUST_NEWER_FORMAT;
	return text_equal(stored.data, approval->text) ? TRUST_GIVEN : TRUST_OTHER_BYTES;
}

void approval_cleanup(struct approval *approval)
{
	free(approval->dir);
	free(approval->text);
	*approval = (struct approval){0};
}
