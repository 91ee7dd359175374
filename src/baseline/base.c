#include "baseline/base.h"

#include <string.h>

#include "base/failure.h"

enum base_state base_state(const struct base *base)
{
	if (!base->entry.mode)
		return BASE_ABSENT;
	return base->is_unknown ? BASE_UNKNOWN : BASE_KNOWN;
}

static bool may_have_same_content(const struct base *base, const struct entry *entry)
{
	if (!base->has_hash || entry->mode != base->entry.mode)
		return false;
	return S_ISDIR(entry->mode) || entry->size == base->entry.size;
}

enum base_verdict base_judge(const struct base *base, const struct entry *host)
{
	const struct entry *then = &base->entry;

	if (base_state(base) == BASE_ABSENT)
		return host->mode ? BASE_IS_LOST : BASE_HOLDS;
	if (base_state(base) == BASE_UNKNOWN || !entry_same_type(then, host))
		return BASE_IS_LOST;
	if (S_ISDIR(host->mode)) {
		/* Inode numbers are used again at once, so the birth time must agree too. */
		bool is_same_directory = then->inode == host->inode && then->btime == host->btime;

		return is_same_directory ? BASE_HOLDS : BASE_IS_LOST;
	}
	if (entry_is_untouched(then, host) && !base->is_racy)
		return BASE_HOLDS;
	/* The user checked out another branch and came back: a new inode, but the same bytes. */
	return may_have_same_content(base, host) ? BASE_HOLDS_IF_SAME_HASH : BASE_IS_LOST;
}

static bool take_hash(struct version version, uint8_t sum[HASH_SIZE])
{
	AUTO(bytes) struct bytes attrs = {0};
	struct hash hash = hash_begin();

	if (!could_read(version_hash(version, &hash, &attrs) < 0 ? -1 : 0, version.path))
		return false;
	hash_add(&hash, bytes_text(&attrs), attrs.size);
	hash_end(&hash, sum);
	return true;
}

bool base_has_same_content(const struct base *base, struct version version)
{
	uint8_t sum[HASH_SIZE];

	if (!version.entry.mode)
		return base_state(base) == BASE_ABSENT;
	if (!may_have_same_content(base, &version.entry))
		return false;
	return take_hash(version, sum) && memcmp(sum, base->hash, HASH_SIZE) == 0;
}

bool base_still_holds(const struct base *base, struct version host)
{
	enum base_verdict verdict = base_judge(base, &host.entry);

	if (verdict == BASE_HOLDS_IF_SAME_HASH)
		return base_has_same_content(base, host);
	return verdict == BASE_HOLDS;
}

bool base_is_bare(const struct base *base)
{
	bool is_doubted = base->is_mode_unknown || base->is_racy;

	return base_state(base) == BASE_KNOWN && !base->has_hash && !is_doubted;
}

void base_add_hash(struct base *base, int dir, const char *name)
{
	struct version version = version_at(dir, name, &base->entry);

	if (base->entry.mode && take_hash(version, base->hash) && version_is_current(version))
		base->has_hash = true;
}

void base_hash_bytes(const void *data, size_t size, uint8_t sum[HASH_SIZE])
{
	struct hash hash = hash_begin();

	hash_add(&hash, data, size);
	hash_end(&hash, sum);
}
