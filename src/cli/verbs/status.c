/* ephemeral status */
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/failure.h"
#include "cli/cli.h"
#include "cli/ui/scan.h"
#include "review/json/json.h"
#include "review/summary/summary.h"

/* The prompt or the shell's next line, the gap before it, and the command line above. */
enum {
	LINES_AROUND = 3
};

static int print_summary(const struct invocation *call, const struct strings *named, FILE *out,
			 struct error *err)
{
	int fd = out == stdout ? STDOUT_FILENO : STDERR_FILENO;
	struct summary_style style = {.color = say_in_color(&call->settings, fd),
				      .unfolded = call->settings.all,
				      .named = named};
	struct winsize size;

	if (ioctl(fd, TIOCGWINSZ, &size) == 0) {
		style.width = size.ws_col ? size.ws_col : 80;
		style.height = (size.ws_row > LINES_AROUND ? size.ws_row : 24) - LINES_AROUND;
	}
	summary_print(&call->changes, &style, out);
	return failure_check(err);
}

int cli_summary(struct invocation *call, FILE *out, struct error *err)
{
	return print_summary(call, &(struct strings){0}, out, err);
}

int verb_status(struct invocation *call, struct error *err)
{
	AUTO(strings) struct strings named = {0};

	if (pick_session(call, FOR_READING, err) < 0 || scan_changes(call, err) < 0)
		return -1;
	if (call->settings.json) {
		json_print(&call->changes, stdout);
		return 0;
	}
	pick_paths(call, &named);
	return print_summary(call, &named, stdout, err);
}
