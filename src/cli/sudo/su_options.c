/* The command line of su and runuser. The real ones would stay root, as setuid does nothing. */
#include <getopt.h>
#include <string.h>

#include "cli/sudo/switch.h"

#define USAGE "usage: su [-lm] [-s SHELL] [-c COMMAND] [-] [USER], or runuser -u USER -- COMMAND..."

static const struct option options[] = {
	{"command", required_argument, NULL, 'c'},
	{"group", required_argument, NULL, 'g'},
	{"login", no_argument, NULL, 'l'},
	{"preserve-environment", no_argument, NULL, 'm'},
	{"session-command", required_argument, NULL, 'c'},
	{"shell", required_argument, NULL, 's'},
	{"user", required_argument, NULL, 'u'},
	{0},
};

int su_parse(struct user_switch *request, int argc, char **argv, struct error *err)
{
	request->sets_home = true;
	for (int letter; (letter = getopt_long(argc, argv, "c:g:lmps:u:", options, NULL)) >= 0;) {
		if (letter == 'c')
			strings_add_all(&request->command,
					(const char *const[]){"-c", optarg, NULL});
		else if (letter == 'g')
			request->group = optarg;
		else if (letter == 'l')
			request->is_login = true;
		else if (letter == 'm' || letter == 'p')
			request->sets_home = false;
		else if (letter == 's')
			request->shell = optarg;
		else if (letter == 'u')
			request->user = optarg;
		else
			return error_set(err, USAGE);
	}

	char **rest = argv + optind;

	request->uses_shell = !request->user;
	if (request->uses_shell && text_equal(*rest, "-")) {
		request->is_login = true;
		rest++;
	}
	if (request->uses_shell && *rest)
		request->user = *rest++;
	request->keeps_environment = !request->is_login;
	strings_add_all(&request->command, (const char *const *)rest);
	return request->uses_shell || *rest ? 0 : error_set(err, USAGE);
}
