#include "run/system/accounts.h"

#include <grp.h>
#include <pwd.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/failure.h"
#include "sandbox/root/identity.h"

enum {
	FIRST_PERSON = 1000 /* lower ids are those of packages */
};

/* Other people stay unnamed, and no password or comment is taken over. */
static void add_users(struct bytes *passwd)
{
	FILE *file = fopen("/etc/passwd", "re");

	if (!file) {
		could_read(-1, "/etc/passwd");
		return;
	}
	for (const struct passwd *user; (user = fgetpwent(file));)
		if (user->pw_uid > 0 && user->pw_uid < FIRST_PERSON && user->pw_uid != geteuid())
			bytes_printf(passwd, "%s:x:%u:%u::%s:%s\n", user->pw_name, user->pw_uid,
				     user->pw_gid, user->pw_dir, user->pw_shell);
	fclose(file);
}

static void add_groups(struct bytes *groups)
{
	FILE *file = fopen("/etc/group", "re");

	if (!file) {
		could_read(-1, "/etc/group");
		return;
	}
	for (const struct group *group; (group = fgetgrent(file));)
		if (group->gr_gid > 0 && group->gr_gid < FIRST_PERSON && group->gr_gid != getegid())
			bytes_printf(groups, "%s:x:%u:\n", group->gr_name, group->gr_gid);
	fclose(file);
}

/* PAM, and so adduser, wants a line for each account. None has a password. */
static void show_shadow(struct helpers *helpers, const struct bytes *passwd)
{
	struct sandbox_file *file = ARRAY_PUSH(&helpers->files);

	*file = (struct sandbox_file){"/etc/shadow", .is_editable = true};
	for (const char *line = bytes_text(passwd); *line; line = strchr(line, '\n') + 1)
		bytes_printf(&file->content, "%.*s:*:::::::\n", (int)strcspn(line, ":"), line);
}

static bool is_given(const struct helpers *helpers, const char *path)
{
	ARRAY_EACH(file, &helpers->files)
		if (text_equal(file->path, path))
			return true;
	return false;
}

void accounts_show(struct helpers *helpers, const struct sandbox *sandbox)
{
	AUTO(identity) struct identity identity = {0};

	identity_make(&identity, sandbox);
	add_users(&identity.files[IDENTITY_PASSWD]);
	add_groups(&identity.files[IDENTITY_GROUP]);
	show_shadow(helpers, &identity.files[IDENTITY_PASSWD]);
	for (size_t i = 0; i < IDENTITY_COUNT; i++) {
		if (is_given(helpers, identity_paths[i]))
			continue;
		*ARRAY_PUSH(&helpers->files) = (struct sandbox_file){
			identity_paths[i], identity.files[i], .is_editable = true};
		identity.files[i] = (struct bytes){0};
	}
}
