#include "review/json/lineup_json.h"

#include <inttypes.h>

#include "base/clock.h"
#include "review/json/fields.h"
#include "review/json/repository_json.h"
#include "review/json/session_json.h"

void lineup_json_add_check(struct bytes *out, const struct check_outcome *check,
			   const char *command)
{
	int64_t milliseconds = check->duration / (SECOND / 1000);

	if (!check->has_run)
		return;
	field_key(out, "check");
	bytes_add_text(out, "{");
	field_path(out, "command", command);
	field_number(out, "exit_status", (uint64_t)check->status);
	field_key(out, "seconds");
	bytes_printf(out, "%" PRId64 ".%03" PRId64 "}", milliseconds / 1000, milliseconds % 1000);
}

static void add_contender(struct bytes *out, const struct contender *contender,
			  const char *check_command)
{
	const struct changes *changes = contender->selection->changes;

	bytes_add_text(out, "{");
	session_json_add(out, changes->session, false);
	if (changes->branch)
		field_path(out, "branch", changes->branch);
	field_text(out, "digest", changes->digest);
	field_number(out, "files_changed", contender->figures.files);
	field_number(out, "lines_added", contender->figures.added);
	field_number(out, "lines_removed", contender->figures.removed);
	field_number(out, "commits_made", contender->commits);
	field_number(out, "files_ignored", contender->ignored);
	field_list(out, "sensitive", &contender->sensitive);
	field_list(out, "conflicts", &contender->conflicts);
	field_list(out, "notices", &contender->notices);
	lineup_json_add_check(out, &contender->check, check_command);
	bytes_add_text(out, "}");
}

static void add_path(struct bytes *out, const struct lineup *lineup, const struct lineup_path *path)
{
	bytes_add_text(out, "{");
	field_path(out, "path", changes_name_of(lineup->items->selection->changes, path->path));
	field_flag(out, "same", path->is_same);
	field_key(out, "changes");
	for (size_t i = 0; i < lineup->count; i++) {
		const struct lineup_cell *cell = &path->cells[i];

		bytes_add_text(out, i ? "," : "[");
		if (!cell->change) {
			bytes_add_text(out, "null");
			continue;
		}
		bytes_add_text(out, "{");
		json_put_kind(out, cell->change->kind);
		field_number(out, "version", cell->version);
		bytes_add_text(out, "}");
	}
	bytes_add_text(out, "]}");
}

void lineup_json_print(const struct lineup *lineup, const char *check_command, FILE *stream)
{
	AUTO(bytes) struct bytes out = {0};

	bytes_add_text(&out, "{");
	field_number(&out, "format", JSON_FORMAT);
	field_path(&out, "workspace", lineup->items->selection->changes->session->layout.workspace);
	field_key(&out, "sessions");
	ARRAY_EACH(contender, lineup) {
		bytes_add_text(&out, contender == lineup->items ? "[\n" : ",\n");
		add_contender(&out, contender, check_command);
	}
	fprintf(stream, "%s],\"paths\":[", out.data);
	ARRAY_EACH(path, &lineup->paths) {
		bytes_truncate(&out, 0);
		add_path(&out, lineup, path);
		fprintf(stream, "%s\n%s", path == lineup->paths.items ? "" : ",", out.data);
	}
	fputs("]}\n", stream);
}
