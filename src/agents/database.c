#include "agents/database.h"

#include <dlfcn.h>
#include <sqlite3.h>
#include <stdarg.h>
#include <stdio.h>

#define LIBRARY "libsqlite3.so.0"
#define LOAD(name) (sqlite.name = dlsym(library, "sqlite3_" #name))

enum {
	PATIENCE = 10000, /* milliseconds, for another program's lock */
	FIRST_WITH_HARMLESS_JSON = 3041000,
};

static struct {
	__typeof__(sqlite3_open_v2) *open_v2;
	__typeof__(sqlite3_close) *close;
	__typeof__(sqlite3_libversion_number) *libversion_number;
	__typeof__(sqlite3_db_config) *db_config;
	__typeof__(sqlite3_busy_timeout) *busy_timeout;
	__typeof__(sqlite3_exec) *exec;
	__typeof__(sqlite3_errmsg) *errmsg;
	__typeof__(sqlite3_errstr) *errstr;
	__typeof__(sqlite3_mprintf) *mprintf;
	__typeof__(sqlite3_free) *free;
	__typeof__(sqlite3_backup_init) *backup_init;
	__typeof__(sqlite3_backup_step) *backup_step;
	__typeof__(sqlite3_backup_finish) *backup_finish;
} sqlite;

static int load_library(struct error *err)
{
	void *library = dlopen(LIBRARY, RTLD_NOW);

	if (!library)
		return error_set(err, "cannot load SQLite: %s", dlerror());
	if (!LOAD(open_v2) || !LOAD(close) || !LOAD(libversion_number) || !LOAD(db_config) ||
	    !LOAD(busy_timeout) || !LOAD(exec) || !LOAD(errmsg) || !LOAD(errstr) ||
	    !LOAD(mprintf) || !LOAD(free) || !LOAD(backup_init) || !LOAD(backup_step) ||
	    !LOAD(backup_finish))
		return error_set(err, LIBRARY " is too old");
	return 0;
}

static int fail(const struct database *database, struct error *err)
{
	return error_set(err, "%s", sqlite.errmsg(database->handle));
}

int database_open(struct database *database, const char *path, struct error *err)
{
	const int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOFOLLOW;

	if (load_library(err) < 0)
		return -1;
	/*
	 * Older ones refuse kilo's index on json_extract otherwise. Without views and triggers, a
	 * schema can then still call only the built-in functions that have no side effects.
	 */
	int trusts_schema = sqlite.libversion_number() < FIRST_WITH_HARMLESS_JSON;

	if (sqlite.open_v2(path, &database->handle, flags, NULL) != SQLITE_OK ||
	    sqlite.db_config(database->handle, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL) != SQLITE_OK ||
	    sqlite.db_config(database->handle, SQLITE_DBCONFIG_TRUSTED_SCHEMA, trusts_schema,
			     NULL) != SQLITE_OK ||
	    sqlite.db_config(database->handle, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL) !=
		    SQLITE_OK ||
	    sqlite.db_config(database->handle, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL) != SQLITE_OK ||
	    sqlite.busy_timeout(database->handle, PATIENCE) != SQLITE_OK)
		return fail(database, err);
	return database_run(database, NULL, err, "PRAGMA cell_size_check = ON");
}

static int add_row(void *values, int count, char **columns, char **names)
{
	(void)names;
	for (int i = 0; values && i < count; i++)
		strings_add(values, columns[i] ? columns[i] : "");
	return 0;
}

int database_run(const struct database *database, struct strings *values, struct error *err,
		 const char *format, ...)
{
	AUTO(mem) char *statements = NULL;
	va_list arguments;

	va_start(arguments, format);

	int length = vasprintf(&statements, format, arguments);

	va_end(arguments);
	if (length < 0)
		mem_exhausted();
	if (sqlite.exec(database->handle, statements, add_row, values, NULL) != SQLITE_OK)
		return fail(database, err);
	return 0;
}

int database_attach(const struct database *database, const char *path, const char *name,
		    struct error *err)
{
	char *statement = sqlite.mprintf("ATTACH %Q AS %Q", path, name);

	if (!statement)
		mem_exhausted();

	int result = database_run(database, NULL, err, "%s", statement);

	sqlite.free(statement);
	return result;
}

int database_copy(const struct database *from, const struct database *to, struct error *err)
{
	sqlite3_backup *backup = sqlite.backup_init(to->handle, "main", from->handle, "main");

	if (!backup)
		return fail(to, err);

	int code = sqlite.backup_step(backup, -1);

	sqlite.backup_finish(backup);
	return code == SQLITE_DONE ? 0 : error_set(err, "%s", sqlite.errstr(code));
}

void database_cleanup(struct database *database)
{
	if (database->handle)
		sqlite.close(database->handle);
	database->handle = NULL;
}
