#include "checkpoint/fork.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/path.h"
#include "baseline/baseline.h"
#include "git/alternate.h"
#include "session/system/system.h"
#include "snapshot/mirror.h"

/* It keeps its source's time of creation, against which the host's repositories are dated. */
static int take_record(struct session *fork, struct session *moment, struct error *err)
{
	struct session record = *moment;

	record.fd = fork->fd;
	record.path = fork->path;
	record.state = SESSION_RUNNING;
	record.is_throwaway = true;
	memcpy(record.id, fork->id, sizeof(record.id));
	return session_save(&record, false, err) < 0 ? -1 : session_load(fork, err);
}

static int move_state(const struct session *fork, const struct session *moment, struct error *err)
{
	static const char *const parts[] = {"layers", "git", BASELINE_FILE, "withheld.past"};

	for (size_t i = 0; i < LENGTH(parts); i++)
		if (renameat(moment->fd, parts[i], fork->fd, parts[i]) < 0 && errno != ENOENT)
			return error_errno(err, "cannot write to %s", fork->path);
	return 0;
}

/* The texts may be growing. Half a record at their end does no harm. */
static int copy_shared(const struct session *fork, const struct session *source, struct error *err)
{
	AUTO(strings) struct strings parts = {0};

	strings_add_all(&parts, (const char *const[]){"texts", "allowed", "servers-aside", NULL});
	for (size_t layer = 0; layer < fork->layout.layers.count; layer++) {
		strings_take(&parts, text_format("layers/%zu." LAYER_SKELETON, layer));
		strings_take(&parts, text_format("layers/%zu." LAYER_ADOPTED, layer));
	}
	strings_add_all(&parts, (const char *const[]){"desktop", SYSTEM_UPPER, SYSTEM_BASE, NULL});
	ARRAY_EACH(part, &parts) {
		AUTO(mirror)
		struct mirror mirror = {.from = path_join(source->path, *part),
					.to = path_join(fork->path, *part)};

		mirror.root = mirror.from;
		if (mirror_pass(&mirror, &(struct strings){0}, err) < 0)
			return -1;
	}
	return 0;
}

int fork_fill(struct session *fork, struct session *moment, struct error *err)
{
	if (take_record(fork, moment, err) < 0 || move_state(fork, moment, err) < 0 ||
	    copy_shared(fork, moment->running, err) < 0)
		return -1;
	return alternate_inherit(fork, moment->running, err);
}
