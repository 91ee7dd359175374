/* The command line of sudo. No password is ever needed, so the options about one do nothing. */
#include <ctype.h>
#include <getopt.h>
#include <stdio.h>
#include <string.h>

#include "cli/sudo/switch.h"

#define USAGE                                                                                      \
	"usage: sudo [-bEHn] [-u USER] [-g GROUP] [-D DIR] [-i | -s] [NAME=VALUE]... COMMAND..."

static const struct option options[] = {
	{"askpass", no_argument, NULL, 'A'},
	{"background", no_argument, NULL, 'b'},
	{"bell", no_argument, NULL, 'B'},
	{"chdir", required_argument, NULL, 'D'},
	{"group", required_argument, NULL, 'g'},
	{"help", no_argument, NULL, 'h'},
	{"list", no_argument, NULL, 'l'},
	{"login", no_argument, NULL, 'i'},
	{"non-interactive", no_argument, NULL, 'n'},
	{"preserve-env", optional_argument, NULL, 'E'},
	{"preserve-groups", no_argument, NULL, 'P'},
	{"prompt", required_argument, NULL, 'p'},
	{"remove-timestamp", no_argument, NULL, 'K'},
	{"reset-timestamp", no_argument, NULL, 'k'},
	{"set-home", no_argument, NULL, 'H'},
	{"shell", no_argument, NULL, 's'},
	{"stdin", no_argument, NULL, 'S'},
	{"user", required_argument, NULL, 'u'},
	{"validate", no_argument, NULL, 'v'},
	{"version", no_argument, NULL, 'V'},
	{0},
};

static void keep_variables(struct user_switch *request, char *names)
{
	if (!names)
		request->keeps_environment = true;
	while (names)
		strings_add(&request->variables, strsep(&names, ","));
}

/* Gives 1 if the option is a question, which it has answered. */
static int take_option(struct user_switch *request, int letter, struct error *err)
{
	switch (letter) {
	case 'b':
		request->is_in_background = true;
		return 0;
	case 'D':
		request->dir = optarg;
		return 0;
	case 'E':
		keep_variables(request, optarg);
		return 0;
	case 'g':
		request->group = optarg;
		return 0;
	case 'H':
		request->sets_home = true;
		return 0;
	case 'i':
		request->uses_shell = request->is_login = true;
		return 0;
	case 's':
		request->uses_shell = true;
		request->shell = getenv("SHELL");
		return 0;
	case 'u':
		request->user = optarg;
		return 0;
	case 'h':
		puts(USAGE);
		return 1;
	case 'l':
		puts("(ALL : ALL) NOPASSWD: ALL");
		return 1;
	case 'V':
		puts("sudo of " PACKAGE_STRING ": root in name, inside the sandbox only");
		return 1;
	case '?':
		return error_set(err, USAGE);
	default:
		return 0;
	}
}

static bool is_assignment(const char *word)
{
	size_t length = strcspn(word, "=/");

	return length > 0 && *word != '-' && word[length] == '=';
}

/* As the real one does it: each word stays one, and only variables are expanded. */
static void add_for_shell(struct strings *command, char *const *words)
{
	AUTO(bytes) struct bytes line = {0};

	for (; *words; words++) {
		bytes_add_text(&line, **words ? "" : "''");
		for (const char *at = *words; *at; at++) {
			if (!isalnum((unsigned char)*at) && !strchr("_-$", *at))
				bytes_add_text(&line, "\\");
			bytes_add(&line, at, 1);
		}
		bytes_add_text(&line, " ");
	}
	strings_add_all(command, (const char *const[]){"-c", line.data, NULL});
}

int sudo_parse(struct user_switch *request, int argc, char **argv, struct error *err)
{
	bool needs_command = true;

	for (;;) {
		int letter = getopt_long(argc, argv, "+AbBD:Eg:hHikKlnp:PsSu:vV", options, NULL);

		if (letter < 0 && optind < argc && is_assignment(argv[optind])) {
			strings_add(&request->variables, argv[optind++]);
			continue;
		}
		if (letter < 0)
			break;

		int taken = take_option(request, letter, err);

		if (taken != 0)
			return taken;
		if (strchr("kKv", letter))
			needs_command = false;
	}
	if (optind < argc && request->uses_shell)
		add_for_shell(&request->command, argv + optind);
	else
		strings_add_all(&request->command, (const char *const *)argv + optind);
	if (optind < argc || request->uses_shell)
		return 0;
	return needs_command ? error_set(err, USAGE) : 1;
}
