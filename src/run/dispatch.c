#include "run/dispatch.h"

#include <stdio.h>
#include <unistd.h>

#include "base/failure.h"
#include "base/fs/fs.h"
#include "base/path.h"

/* The path from one installed directory to another holds wherever the tree was moved to. */
static char *relocate(const char *here, const char *from, const char *to)
{
	AUTO(mem) char *common = text_copy(from);
	AUTO(bytes) struct bytes way = {0};

	while (!path_below(to, common)) {
		char *parent = path_parent(common);

		free(common);
		common = parent;
		bytes_add_text(&way, "../");
	}
	bytes_add_text(&way, path_below(to, common));
	return path_absolute(here, bytes_text(&way));
}

static char *find_program(const char *name, const char *our_dir, const char *its_dir)
{
	AUTO(mem) char *self = fs_real_path("/proc/self/exe");
	AUTO(mem) char *here = path_parent(self);
	AUTO(mem) char *moved = relocate(here, our_dir, its_dir);
	const char *dirs[] = {here, moved};

	for (size_t i = 0; i < LENGTH(dirs); i++) {
		char *path = path_join(dirs[i], name);

		if (could_read(access(path, X_OK), path))
			return path;
		free(path);
	}
	return path_join(its_dir, name);
}

char *dispatch_launcher_path(void)
{
	return find_program("ephemeral", PKGLIBEXECDIR, BINDIR);
}

char *dispatch_helper_path(const char *name)
{
	return find_program(name, BINDIR, PKGLIBEXECDIR);
}

int dispatch_to_verbs(const char *const *head, char *const *tail, struct error *err)
{
	AUTO(strings) struct strings argv = {0};

	strings_take(&argv, dispatch_helper_path("ephemeral-verbs"));
	strings_add_all(&argv, head);
	strings_add_all(&argv, (const char *const *)tail);
	if (failure_check(err) < 0)
		return -1;
	fflush(NULL);
	execv(argv.items[0], argv.items);
	(void)error_errno(err, "cannot run %s", argv.items[0]);
	return error_hint(err, "it is a part of ephemeral: install that again");
}
