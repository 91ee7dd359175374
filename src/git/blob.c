#include "git/blob.h"

#include <nettle/base16.h>
#include <nettle/nettle-meta.h>
#include <nettle/version.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/failure.h"
#include "git/convert.h"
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

void blob_id(const struct bytes *content, bool sha256, char id[HASH_TEXT_SIZE])
{
	const struct nettle_hash *kind = sha256 ? &nettle_sha256 : &nettle_sha1;
	AUTO(mem) void *state = mem_zeroed(1, kind->context_size);
	AUTO(mem) char *head = text_format("blob %zu", content->size);
	uint8_t sum[HASH_SIZE];

	kind->init(state);
	kind->update(state, strlen(head) + 1, (const uint8_t *)head);
	kind->update(state, content->size, (const uint8_t *)bytes_text(content));
#if NETTLE_VERSION_MAJOR >= 4
	kind->digest(state, sum);
#else
	kind->digest(state, kind->digest_size, sum);
#endif
	base16_encode_update(id, kind->digest_size, sum);
	id[(size_t)2 * kind->digest_size] = '\0';
}

bool blob_is_of_file(const char *id, const struct bytes *content)
{
	AUTO(bytes) struct bytes stored = {0};
	bool sha256 = strlen(id) == HASH_TEXT_SIZE - 1;
	char own[HASH_TEXT_SIZE];

	blob_id(content, sha256, own);
	if (text_equal(id, own) || !convert_has_crlf(content))
		return text_equal(id, own);
	bytes_add(&stored, content->data, content->size);
	convert_endings(&stored, false);
	blob_id(&stored, sha256, own);
	return text_equal(id, own);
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
