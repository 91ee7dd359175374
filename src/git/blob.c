#include "git/blob.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/failure.h"
#include "git/run.h"

bool blob_may_filter(const char *work_tree)
{
	struct stat status;

	return could_read(stat(work_tree, &status), work_tree) && status.st_uid == geteuid();
}

bool blob_read_as_stored(const char *work_tree, const char *id, struct bytes *out)
{
	struct git_call call = {.work_tree = work_tree, .out = out};

	return git_ask(&call, GIT("cat-file", "blob", id)) == 0;
}

bool blob_next_of_batch(const struct bytes *batch, size_t *at, struct bytes *out)
{
	const char *line = bytes_text(batch) + MIN(*at, batch->size);
	size_t length = strcspn(line, "\n");
	const char *space = memrchr(line, ' ', length);
	char *end = NULL;
	size_t size = space ? strtoull(space + 1, &end, 10) : 0;

	*at += length + 1;
	if (!space || end != line + length || *at > batch->size || size > batch->size - *at)
		return false;
	bytes_add(out, batch->data + *at, size);
	*at += size + 1;
	return true;
}
