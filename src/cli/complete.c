/*
 * The answer's first line is "KIND N". KIND says what the shell adds by itself: nothing ("words"),
 * "files", "directories" or "variables", after the first N characters of the last word; or
 * "command", a command line that starts at word N. Each further line is a candidate, a tab and its
 * description. It changes nothing, takes no lock, and never complains.
 */
#include "cli/complete.h"

#include <inttypes.h>
#include <string.h>

#include "base/escape.h"
#include "checkpoint/record.h"
#include "cli/ui/checkpoint_words.h"
#include "cli/verb_table.h"
#include "config/options.h"
#include "policy/policy.h"
#include "policy/profiles.h"
#include "run/state_dir.h"

struct command_line {
	const struct verb *verb;
	const char *typed;	      /* the last word */
	const struct option *awaited; /* the option whose value that is */
	const char *state_dir;
	size_t count; /* of the words before it */
	size_t operands;
	size_t rest; /* the number, from 1, of the word that starts COMMAND or the PATHs; or 0 */
};

static void offer(const char *typed, const char *word, const char *description)
{
	AUTO(mem) char *safe_word = escape_text(word);
	AUTO(mem) char *safe_description = escape_text(description);

	if (text_after(word, typed) && text_equal(word, safe_word))
		printf("%s\t%s\n", word, safe_description);
}

static const struct option *option_in(const struct verb *verb, const char *word)
{
	const char *rest = text_after(option_long_form(word), "--");
	AUTO(mem) char *name = rest ? text_copy_n(rest, strcspn(rest, "=")) : NULL;

	const struct option *own = name ? option_of_verb(name, verb->mask) : NULL;

	return own || !name ? own : option_find(name);
}

static bool starts_with_command(const struct verb *verb)
{
	return verb->mask & (VERB_RUN | VERB_POLICY);
}

static void read_word(struct command_line *line, const char *word)
{
	const struct option *option = line->awaited ? line->awaited : option_in(line->verb, word);
	const char *equals = strchr(word, '=');

	const char *attached = equals ? equals + 1 : NULL;
	const char *value = line->awaited ? word : attached;

	bool needs_value = option && option->argument && !option->implied;

	line->awaited = needs_value && !value ? option : NULL;
	if (option && text_equal(option->name, "state-dir"))
		line->state_dir = value;
	if (option)
		return;
	if (text_equal(word, "--"))
		line->rest = line->count + 2;
	else if (*word != '-' && starts_with_command(line->verb))
		line->rest = line->count + 1;
	else if (*word != '-')
		line->operands++;
}

static struct command_line read_line(char *const *words)
{
	const struct verb *named = words[1] ? verbs_find(words[0]) : NULL;
	struct command_line line = {.verb = named ? named : verbs_find("run"),
				    .count = named != NULL};

	for (; words[line.count + 1]; line.count++)
		if (!line.rest)
			read_word(&line, words[line.count]);
	line.typed = words[line.count];
	return line;
}

static bool load_settings(const struct command_line *line, struct settings *settings)
{
	char *const args[] = {"--state-dir", (char *)line->state_dir, NULL};
	struct error ignored;

	return settings_load(settings, VERB_LIST, line->state_dir ? args : args + 2, &ignored) == 0;
}

static bool suits(const struct verb *verb, const struct session *session)
{
	struct error ignored;

	if (verb->mask == VERB_UNDO)
		return session->state == SESSION_DISCARDED ||
		       commit_can_undo(session, &ignored) > 0;
	if (verb->mask == VERB_EXEC)
		return session->state == SESSION_RUNNING;
	return !session_is_held(session);
}

static void offer_checkpoints(const char *typed, const struct session *session)
{
	AUTO(checkpoints) struct checkpoints checkpoints = {0};
	struct error ignored;

	if (checkpoints_load(&checkpoints, session, &ignored) < 0)
		return;
	ARRAY_EACH(checkpoint, &checkpoints) {
		AUTO(mem)
		char *word = text_format("%.*s@%" PRIu64, (int)strcspn(typed, "@"), typed,
					 checkpoint->number);
		AUTO(bytes) struct bytes description = {0};

		checkpoint_words_add(&description, checkpoint, CHECKPOINT_WORDS_WIDTH);
		offer(typed, word, description.data);
	}
}

/* Without a name before the @, it is the one pending session of this workspace. */
static void offer_states(const char *typed, const struct settings *settings,
			 const struct store *store, const struct strings *names)
{
	AUTO(mem) char *wanted = text_copy_n(typed, strcspn(typed, "@"));
	AUTO(mem) char *workspace = NULL;
	AUTO(session) struct session found = SESSION_INIT;
	struct error ignored;

	if (!*wanted && workspace_find(settings, &workspace, &ignored) < 0)
		return;
	ARRAY_EACH(name, names) {
		AUTO(session) struct session session = SESSION_INIT;

		if ((*wanted && !text_equal(*name, wanted)) ||
		    session_open(&session, store, *name, &ignored) < 0 ||
		    session_load(&session, &ignored) < 0 || session.is_throwaway)
			continue;
		if (!*wanted &&
		    (session_is_held(&session) || !text_equal(session.layout.workspace, workspace)))
			continue;
		if (found.name)
			return;
		found = session;
		session = SESSION_INIT;
	}
	if (found.name)
		offer_checkpoints(typed, &found);
}

static void offer_sessions(const struct command_line *line)
{
	AUTO(settings) struct settings settings = {0};
	AUTO(store) struct store store = STORE_INIT;
	AUTO(strings) struct strings notes = {0};
	AUTO(strings) struct strings names = {0};
	struct error ignored;

	if (!load_settings(line, &settings) ||
	    state_locate(&settings, STATE_TO_READ, &notes, &ignored) < 0 ||
	    store_open(&store, settings.state_dir, false, &ignored) < 0 ||
	    store_list(&store, &names, &ignored) < 0)
		return;
	if (strchr(line->typed, '@')) {
		if (strstr(line->verb->usage, "[@N]"))
			offer_states(line->typed, &settings, &store, &names);
		return;
	}
	ARRAY_EACH(name, &names) {
		AUTO(session) struct session session = SESSION_INIT;

		if (!text_after(*name, line->typed) ||
		    session_open(&session, &store, *name, &ignored) < 0 ||
		    session_load(&session, &ignored) < 0 || session.is_throwaway ||
		    !suits(line->verb, &session))
			continue;

		AUTO(mem)
		char *description = text_format("%s: %s in %s", session_state_names[session.state],
						session.program, session.layout.workspace);

		offer(line->typed, *name, description);
	}
}

static void offer_profiles(const struct command_line *line, const char *typed)
{
	AUTO(settings) struct settings settings = {0};
	AUTO(strings) struct strings names = {0};

	load_settings(line, &settings);
	profiles_list(&settings, &names);
	ARRAY_EACH(name, &names)
		offer(typed, *name, "");
}

static void offer_choices(const char *choices, const char *typed)
{
	AUTO(mem) char *list = text_copy(choices);

	for (char *rest = list, *choice; (choice = strsep(&rest, "|"));)
		offer(typed, choice, "");
}

/* By the word that help shows for the argument. */
static const char *kind_of(const char *argument)
{
	static const char *const kinds[][2] = {
		{"PATH", "files"},
		{"FILE", "files"},
		{"PATTERN", "files"},
		{"DIR", "directories"},
		{"NAME[=VALUE]", "variables"},
	};

	for (size_t i = 0; i < LENGTH(kinds); i++)
		if (text_equal(argument, kinds[i][0]))
			return kinds[i][1];
	return "words";
}

static void complete_value(const struct command_line *line, const struct option *option,
			   size_t skipped)
{
	printf("%s %zu\n", kind_of(option->argument), skipped);
	if (text_equal(option->name, "profile"))
		offer_profiles(line, line->typed + skipped);
	else if (strchr(option->argument, '|'))
		offer_choices(option->argument, line->typed + skipped);
}

static void complete_option(const struct command_line *line)
{
	const struct option *option = option_in(line->verb, line->typed);
	const char *equals = strchr(line->typed, '=');

	if (option && option->argument && equals) {
		complete_value(line, option, (size_t)(equals + 1 - line->typed));
		return;
	}
	puts("words 0");
	for (size_t i = 0; (option = option_at(i)); i++) {
		AUTO(mem) char *word = text_format("--%s", option->name);
		const char *short_form = option_short_form(option);

		if (!option_is_listed(option, line->verb->mask))
			continue;
		offer(line->typed, word, option->help);
		if (short_form)
			offer(line->typed, short_form, option->help);
	}
	if (line->count == 0)
		offer(line->typed, "--version", "print the version");
}

static void offer_verbs(const char *typed)
{
	const struct verb *verb;

	for (size_t i = 0; (verb = verbs_at(i)); i++)
		offer(typed, verb->name, verb->summary);
}

static bool takes_another_session(const struct command_line *line)
{
	if (line->verb->mask & (VERB_STATUS | VERB_DISCARD))
		return true;
	if (line->verb->mask == VERB_DIFF)
		return line->operands < 2;
	return !line->operands && strstr(line->verb->usage, "SESSION");
}

/* Before anything is typed, the few verbs would drown among all programs. */
static void complete_operand(const struct command_line *line)
{
	if (starts_with_command(line->verb) && (line->count > 0 || *line->typed))
		printf("command %zu\n", line->count + 1);
	else
		puts(line->verb->mask == VERB_IMPORT && !line->operands ? "files 0" : "words 0");
	if (line->count == 0) {
		offer_verbs(line->typed);
		offer(line->typed, "help", "show the examples and options of a verb");
	}
	if (takes_another_session(line))
		offer_sessions(line);
}

static void ignore_notice(const char *line, bool continues)
{
	(void)line;
	(void)continues;
}

void complete_print(char *const *words)
{
	struct command_line line = read_line(words[0] ? words : (char *const[]){"", NULL});

	notice_listen(ignore_notice);
	if (line.count > 0 && text_equal(words[0], "help")) {
		puts("words 0");
		if (line.count == 1)
			offer_verbs(line.typed);
	} else if (line.rest && strstr(line.verb->usage, "COMMAND")) {
		printf("command %zu\n", line.rest);
	} else if (line.rest) {
		puts("files 0");
	} else if (line.awaited) {
		complete_value(&line, line.awaited, 0);
	} else if (*line.typed == '-') {
		complete_option(&line);
	} else {
		complete_operand(&line);
	}
}
