#include "baseline/base_format.h"

#include <string.h>
#include <sys/param.h>

void base_put(struct bytes *out, const struct base *base, uint64_t record_flags)
{
	uint64_t flags = record_flags;

	flags |= base->has_hash ? STORED_HASH : 0;
	flags |= base->is_unknown ? STORED_UNKNOWN : 0;
	flags |= base->is_mode_unknown ? STORED_MODE_UNKNOWN : 0;
	flags |= base->is_racy ? STORED_RACY : 0;
	table_put_text(out, base->path);
	table_put_number(out, flags);
	table_put_entry(out, &base->entry);
	if (base->has_hash)
		table_put_blob(out, base->hash, HASH_SIZE);
}

struct base base_get(struct table *table, uint64_t *flags)
{
	struct base base = {.path = table_path(table)};
	size_t size;

	*flags = table_number(table);
	base.entry = table_entry(table);
	base.has_hash = *flags & STORED_HASH;
	base.is_unknown = *flags & STORED_UNKNOWN;
	base.is_mode_unknown = *flags & STORED_MODE_UNKNOWN;
	base.is_racy = *flags & STORED_RACY;
	if (base.has_hash) {
		const void *hash = table_blob(table, &size);

		memcpy(base.hash, hash, MIN(size, HASH_SIZE));
	}
	return base;
}
