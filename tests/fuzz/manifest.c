/* No path of a manifest that passes leaves the workspace, and it reads back as it is written. */
#include "archive/manifest.h"

#include "base/path.h"
#include "fuzz.h"

static bool stays_inside(const char *path)
{
	AUTO(mem) char *spelled = path_join("/workspace", path);
	AUTO(mem) char *meant = path_absolute("/workspace", path);

	return text_equal(spelled, meant);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(manifest) struct manifest manifest = {0}, again = {0};
	AUTO(bytes) struct bytes first = {0}, second = {0};
	struct error err;

	if (manifest_parse(&manifest, (const char *)data, size, &err) < 0)
		return 0;
	ARRAY_EACH(change, &manifest.changes)
		assert(stays_inside(change->path) && (!change->link || stays_inside(change->link)));
	ARRAY_EACH(repository, &manifest.repositories)
		assert(stays_inside(repository->transfer.dir));
	manifest_write(&manifest, &first);
	if (manifest_parse(&again, first.data, first.size, &err) < 0)
		abort();
	manifest_write(&again, &second);
	assert(bytes_equal(&first, &second));
	return 0;
}
