#include "session/agent_dirs.h"

#include <fnmatch.h>

#include "base/path.h"

static bool remembers(const struct session *session, const char *prefix, const char *path)
{
	ARRAY_EACH(line, &session->remembered)
		if (text_equal(text_after(*line, prefix), path))
			return true;
	return false;
}

bool agent_dirs_has(const struct session *session, const char *dir)
{
	return remembers(session, LAYOUT_AGENT_DIR, dir);
}

enum agent_entry agent_dirs_judge(const struct session *session, const char *path)
{
	AUTO(mem) char *dir = path_parent(path);

	if (!agent_dirs_has(session, dir))
		return AGENT_ENTRY_NONE;
	ARRAY_EACH(line, &session->remembered) {
		const char *pattern = text_after(*line, LAYOUT_BOOKKEEPING);

		if (pattern && fnmatch(pattern, path_name(path), FNM_EXTMATCH) == 0)
			return AGENT_ENTRY_BOOKKEEPING;
	}
	return remembers(session, LAYOUT_UNSHOWN, path) ? AGENT_ENTRY_UNSHOWN : AGENT_ENTRY_NEW;
}

bool agent_dirs_hold(const struct session *session, const char *path)
{
	ARRAY_EACH(line, &session->remembered) {
		const char *dir = text_after(*line, LAYOUT_AGENT_DIR);

		if (dir && path_below(path, dir))
			return true;
	}
	return false;
}
