#include "agents/opencode_rows.h"

#include <inttypes.h>

#include "base/clock.h"

/* An id starts with its time, by which opencode sorts, and ends with 14 random characters. */
#define RENEWED(id) "substr(" id ", 1, length(" id ") - 6) || (SELECT ending FROM temp.fresh)"
#define RENEW(column) column " = " RENEWED(column)
#define RENEW_IN_DATA(key)                                                                         \
	"data = json_replace(data, '$." key "', " RENEWED("json_extract(data, '$." key "')") ")"

static const struct {
	const char *name, *owner, *changes;
} tables[] = {
	{"session", "id",
	 RENEW("id") ", share_url = NULL, revert = NULL, "
		     "time_updated = (SELECT time FROM temp.fresh)"},
	{"message", "session_id",
	 RENEW("id") "," RENEW("session_id") "," RENEW_IN_DATA("parentID")},
	{"part", "session_id",
	 RENEW("id") "," RENEW("session_id") "," RENEW("message_id") "," RENEW_IN_DATA(
		 "tail_start_id")},
	{"todo", "session_id", RENEW("session_id")},
};

int opencode_rows_copy(const struct database *database, const char *id, struct error *err)
{
	if (database_run(database, NULL, err,
			 "BEGIN; CREATE TEMP TABLE fresh AS "
			 "SELECT hex(randomblob(3)) AS ending, %" PRId64 " AS time",
			 clock_now() / (SECOND / 1000)) < 0)
		return -1;
	for (size_t i = 0; i < LENGTH(tables); i++)
		if (database_run(
			    database, NULL, err,
			    "CREATE TEMP TABLE copied AS SELECT * FROM main.%s WHERE %s = '%s';"
			    "UPDATE temp.copied SET %s;"
			    "INSERT INTO main.%s SELECT * FROM temp.copied;"
			    "DROP TABLE temp.copied",
			    tables[i].name, tables[i].owner, id, tables[i].changes,
			    tables[i].name) < 0)
			return -1;
	return database_run(database, NULL, err, "COMMIT");
}
