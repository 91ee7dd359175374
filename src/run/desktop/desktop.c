#include "run/desktop/desktop.h"

#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/environment.h"
#include "base/escape.h"
#include "base/fs/fs.h"
#include "base/fs/remove.h"
#include "base/notice.h"
#include "base/path.h"

#define REQUESTS "requests"
#define PROGRAMS "bin"

static const char opener[] =
	"#!/bin/sh\n"
	"case $1 in\n"
	"http://* | https://*) printf '%s\\n' \"$1\" >" DESKTOP_INSIDE "/" REQUESTS " ;;\n"
	"*) echo 'ephemeral opens only http and https addresses' >&2; exit 4 ;;\n"
	"esac\n";

/* As much of xclip and wl-paste as it takes to read an image. */
static const char paster[] = "#!/bin/sh\n"
			     "image=" DESKTOP_INSIDE "/" DESKTOP_IMAGE "\n"
			     "[ -s $image ] || exit 1\n"
			     "case \" $* \" in\n"
			     "*' TARGETS '* | *' -l '* | *' --list-types '*) echo image/png ;;\n"
			     "*' image/png '*) exec cat $image ;;\n"
			     "*) exit 1 ;;\n"
			     "esac\n";

/* Plain, and as the two extended keyboard protocols send them. No reply of a terminal holds one. */
static const char *const enter_keys[] = {"\r", "\033[13u", NULL};
static const char *const paste_keys[] = {"\026", "\033[118;5u", "\033[27;5;118~", NULL};

static bool has_any(const struct bytes *keys, const char *const *sequences)
{
	for (; *sequences; sequences++)
		if (memmem(keys->data, keys->size, *sequences, strlen(*sequences)))
			return true;
	return false;
}

static void see_keys(void *context, struct bytes *keys)
{
	struct desktop *desktop = context;

	if (has_any(keys, enter_keys)) {
		desktop->entered = clock_monotonic();
		desktop->opened = 0;
	}
	if (has_any(keys, paste_keys) && clipboard_is_there())
		clipboard_fetch_image(desktop);
	dropped_bring_in(desktop, keys);
}

static void take_requests(void *context, bool is_foreground)
{
	struct desktop *desktop = context;
	char text[2 * PIPE_BUF + 1];
	ssize_t size = read(desktop->doors.requests, text, sizeof(text) - 1);

	text[size > 0 ? size : 0] = '\0';
	for (char *url = text, *end; (end = strchr(url, '\n')); url = end + 1) {
		*end = '\0';

		const char *reason = is_foreground ? browser_open(desktop, url)
						   : "the run was in the background";
		AUTO(mem) char *shown = escape_text(url);

		if (!reason)
			continue;
		free(desktop->unopened);
		desktop->unopened =
			text_format("%s was not opened in your browser: %s", shown, reason);
	}
}

static int add_program(int dir, const char *name, const char *text)
{
	return fs_create(dir, name, text, strlen(text), 0755);
}

static int add_programs(struct desktop *desktop, struct strings *env)
{
	AUTO(fd) int dir = fs_make_dirs(desktop->dir, PROGRAMS, 0700);
	AUTO(mem)
	char *path = text_format(DESKTOP_INSIDE "/" PROGRAMS ":%s", environment_get(env, "PATH"));
	const char *kind = getenv("XDG_SESSION_TYPE");

	if (dir < 0 || add_program(dir, "xdg-open", opener) < 0 ||
	    add_program(dir, "xclip", paster) < 0 || add_program(dir, "wl-paste", paster) < 0 ||
	    mkfifoat(desktop->dir, REQUESTS, 0600) < 0)
		return -1;
	environment_set(env, "PATH", path);
	environment_set(env, "BROWSER", DESKTOP_INSIDE "/" PROGRAMS "/xdg-open");
	/* gemini picks its program for the clipboard by this. */
	if (kind)
		environment_set(env, "XDG_SESSION_TYPE", kind);
	/* Open for writing too, so that it never reads as ended. */
	desktop->doors.requests = openat(desktop->dir, REQUESTS, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	return desktop->doors.requests;
}

/* Dropped files stay, since a conversation refers to them. */
static int clear(int dir)
{
	static const char *const names[] = {PROGRAMS, REQUESTS, DESKTOP_IMAGE};

	for (size_t i = 0; i < LENGTH(names); i++)
		if (remove_tree(dir, names[i]) < 0)
			return -1;
	return 0;
}

int desktop_open(struct desktop *desktop, const struct session *session,
		 const struct policy *policy, struct strings *env, struct error *err)
{
	bool has_display =
		environment_get(env, "DISPLAY") || environment_get(env, "WAYLAND_DISPLAY");

	if (!isatty(STDIN_FILENO) || layout_rule_for(&policy->layout, DESKTOP_INSIDE))
		return 0;
	*desktop = (struct desktop){.session = session,
				    .policy = policy,
				    .doors = {-1, take_requests, see_keys, desktop},
				    .dir = fs_make_dirs(session->fd, DESKTOP_DIR, 0700),
				    .path = path_join(session->path, DESKTOP_DIR),
				    .entered = clock_monotonic()};
	if (desktop->dir < 0 || clear(desktop->dir) < 0 ||
	    (!has_display && browser_is_there() && add_programs(desktop, env) < 0))
		return error_errno(err, "cannot write to %s", desktop->path);
	return 0;
}

void desktop_cleanup(struct desktop *desktop)
{
	if (desktop->unopened)
		notice("%s", desktop->unopened);
	if (desktop->dir >= 0)
		best_effort(clear(desktop->dir)); /* the next run clears it too */
	fd_cleanup(&desktop->doors.requests);
	fd_cleanup(&desktop->dir);
	free(desktop->unopened);
	free(desktop->path);
}
