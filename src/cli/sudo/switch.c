#include "cli/sudo/switch.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/environment.h"
#include "base/escape.h"
#include "base/path.h"
#include "sandbox/sudo/become.h"

#define SYSTEM_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

/* What sudo usually keeps, and the way to the network. */
static const char *const kept_variables[] = {
	"TERM",
	"COLORTERM",
	"LANG",
	"LANGUAGE",
	"LC_*",
	"TZ",
	"DEBIAN_FRONTEND",
	"EPHEMERAL_SESSION",
	"HTTP_PROXY",
	"HTTPS_PROXY",
	"ALL_PROXY",
	"NO_PROXY",
	"http_proxy",
	"https_proxy",
	"all_proxy",
	"no_proxy",
	"SSL_CERT_FILE",
	"SSL_CERT_DIR",
	"CURL_CA_BUNDLE",
	"REQUESTS_CA_BUNDLE",
	"GIT_SSL_CAINFO",
	"NODE_EXTRA_CA_CERTS",
};

static bool is_id(const char *word, unsigned *id)
{
	const char *digits = text_after(word, "#");

	if (!digits || !*digits || strlen(digits) > 9 || digits[strspn(digits, "0123456789")])
		return false;
	*id = (unsigned)strtoul(digits, NULL, 10);
	return true;
}

static const struct passwd *find_user(const char *word)
{
	unsigned id;

	return is_id(word, &id) ? getpwuid(id) : getpwnam(word);
}

static const struct group *find_group(const char *word)
{
	unsigned id;

	return is_id(word, &id) ? getgrgid(id) : getgrnam(word);
}

static void describe_caller(struct strings *env)
{
	const struct passwd *caller = getpwuid(getuid());

	strings_take(env, text_format("SUDO_UID=%u", getuid()));
	strings_take(env, text_format("SUDO_GID=%u", getgid()));
	if (caller)
		environment_set(env, "SUDO_USER", caller->pw_name);
}

/* The caller's PATH comes last, so that its toolchains are found too. */
static void describe_user(struct strings *env, const struct user_switch *request,
			  const struct passwd *user)
{
	const char *own_path = getenv("PATH");
	AUTO(mem)
	char *path = own_path && *own_path ? text_format(SYSTEM_PATH ":%s", own_path)
					   : text_copy(SYSTEM_PATH);

	for (size_t i = 0; i < LENGTH(kept_variables); i++)
		environment_allow(env, kept_variables[i]);
	for (char **line = environ; request->keeps_environment && *line; line++)
		if (strchr(*line, '=') && !text_after(*line, "SUDO_"))
			environment_allow(env, *line);
	environment_set(env, "PATH", path);
	environment_set(env, "USER", user->pw_name);
	environment_set(env, "LOGNAME", user->pw_name);
	if (!request->keeps_environment)
		environment_set(env, "SHELL", user->pw_shell);
	if (!request->keeps_environment || request->sets_home || request->is_login)
		environment_set(env, "HOME", user->pw_dir);
	ARRAY_EACH(variable, &request->variables)
		environment_allow(env, *variable);
}

static int execute(const struct user_switch *request, const struct passwd *user, struct error *err)
{
	AUTO(strings) struct strings argv = {0};
	const char *program = request->shell ? request->shell : user->pw_shell;

	if (request->uses_shell)
		strings_take(&argv,
			     text_format("%s%s", request->is_login ? "-" : "", path_name(program)));
	else
		program = request->command.items[0];
	strings_add_all(&argv, (const char *const *)request->command.items);
	execvp(program, argv.items);
	if (errno == ENOENT)
		return error_set(err, "%s: command not found", program);
	return error_errno(err, "cannot run %s", program);
}

/* Returns only on a failure. */
static int switch_user(const struct user_switch *request, struct error *err)
{
	AUTO(strings) struct strings env = {0};

	describe_caller(&env);

	const struct passwd *user = find_user(request->user ? request->user : "root");
	const struct group *group = request->group ? find_group(request->group) : NULL;

	if (!user)
		return error_set(err, "unknown user %s", request->user ? request->user : "root");
	if (request->group && !group)
		return error_set(err, "unknown group %s", request->group);
	describe_user(&env, request, user);
	if (become_user(user->pw_uid, group ? group->gr_gid : user->pw_gid, err) < 0)
		return -1;
	if (request->dir && chdir(request->dir) < 0)
		return error_errno(err, "cannot enter %s", request->dir);
	if (!request->dir && request->is_login)
		best_effort(chdir(user->pw_dir)); /* many accounts have no home */
	/* A boot would have made it, and /var/lock leads there. */
	mkdir("/run/lock", 01777);

	pid_t child = request->is_in_background ? fork() : 0;

	if (child < 0)
		return error_errno(err, "cannot start a process");
	if (child > 0)
		_exit(0);
	environ = env.items;
	return execute(request, user, err);
}

/* _exit, because a sanitizer's leak check cannot run in the sandbox. */
void switch_user_if_named(int argc, char **argv)
{
	const char *name = argc > 0 ? path_name(argv[0]) : "";
	bool is_sudo = text_equal(name, "sudo");
	struct user_switch request = {0};
	struct error err;

	if (!is_sudo && !text_equal(name, "su") && !text_equal(name, "runuser"))
		return;

	int parsed = (is_sudo ? sudo_parse : su_parse)(&request, argc, argv, &err);

	if (parsed > 0)
		_exit(fflush(stdout) == 0 ? 0 : 1);
	if (parsed < 0 || switch_user(&request, &err) < 0) {
		AUTO(mem) char *message = escape_text(err.message);

		fprintf(stderr, "%s: %s\n", name, message);
	}
	_exit(1);
}
