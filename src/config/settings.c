/* Flags win over the environment, that over a [workspace] section, and that over the rest. */
#include "config/settings.h"

#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/fs/fs.h"
#include "base/path.h"
#include "config/conf.h"
#include "config/expand.h"
#include "config/options.h"
#include "config/workspace.h"

static int unknown_flag(const char *word, const char *name, enum verb_mask verb, struct error *err)
{
	const char *nearest = option_find(name) ? NULL : option_nearest(name, verb);

	if (option_find(name) && word[1] == '-')
		(void)error_set(err, "--%s does not apply to this command", name);
	else
		(void)error_set(err, "unknown option %.*s", (int)strcspn(word, "="), word);
	if (nearest && strlen(name) > 1)
		return error_hint(err, "did you mean --%s?", nearest);
	if (verb == VERB_RUN)
		return error_hint(err, "the options are listed by: ephemeral help run");
	if (verb == VERB_EXEC)
		return error_hint(err, "if it is the command's, write -- before the command");
	return error_hint(err, "--help lists the options");
}

static int check_agreement(const struct setting_list *flags, const struct option *option,
			   struct error *err)
{
	ARRAY_EACH(flag, flags) {
		const struct option *earlier = option_find(flag->key);

		if (option->kind == OPTION_CONSTANT && earlier->kind == OPTION_CONSTANT &&
		    earlier->field == option->field && earlier != option)
			return error_set(err, "--%s and --%s contradict each other", earlier->name,
					 option->name);
	}
	return 0;
}

/* Gives the number of words that it took. */
static int read_flag(struct setting_list *flags, enum verb_mask verb, char *const *args,
		     struct error *err)
{
	/* As git's, this one may have its value attached: -U0. */
	const char *lines = text_after(args[0], "-U");
	AUTO(mem) char *spelled_out = lines && *lines ? text_format("--unified=%s", lines) : NULL;
	const char *word = spelled_out ? spelled_out : option_long_form(args[0]),
		   *equals = strchr(word, '=');
	const char *start = word + (word[1] == '-' ? 2 : 1);
	AUTO(mem) char *name = text_copy_n(start, strcspn(start, "="));
	const struct option *option = word[1] == '-' ? option_of_verb(name, verb) : NULL;

	if (!option)
		return unknown_flag(word, name, verb, err);
	if (equals && !option->argument)
		return error_set(err, "--%s takes no value", name);

	const char *value = equals ? equals + 1 : option->implied;
	/* In "--name --commit", the value was forgotten. */
	bool takes_next = option->argument && !value && args[1] && !text_after(args[1], "--");

	if (takes_next)
		value = args[1];
	if (option_check(option, value, err) < 0)
		return error_prefix(err, "--%s", name);
	if (check_agreement(flags, option, err) < 0)
		return -1;
	*ARRAY_PUSH(flags) = (struct setting){.key = option->name,
					      .value = text_copy_optional(value),
					      .origin = text_copy("command line"),
					      .is_flag = true};
	return 1 + takes_next;
}

static int read_words(struct settings *settings, struct setting_list *flags, enum verb_mask verb,
		      char *const *args, struct error *err)
{
	while (*args && !text_equal(*args, "--")) {
		bool is_flag = (*args)[0] == '-' && (*args)[1];
		int taken = is_flag ? read_flag(flags, verb, args, err) : 1;

		if (taken < 0)
			return -1;
		if (!is_flag && (verb & (VERB_RUN | VERB_POLICY)))
			break;
		if (!is_flag)
			strings_add(&settings->operands, *args);
		args += taken;
	}
	settings->has_separator = text_equal(*args, "--");
	strings_add_all(&settings->rest, (const char *const *)args + settings->has_separator);
	return 0;
}

/* These shape a commit, which such a run never makes. They are not kept for a later one. */
static int check_commit_options(const struct settings *settings, const struct setting_list *flags,
				struct error *err)
{

	const char *named_ending = settings->ending == END_KEEP ? "keep" : "discard";
	const char *ending = settings->throwaway ? "throwaway" : named_ending;

	if (!settings->throwaway && settings->ending != END_KEEP && settings->ending != END_DISCARD)
		return 0;
	ARRAY_EACH(flag, flags) {
		if (!option_shapes_commit(option_find(flag->key)))
			continue;
		(void)error_set(err, "--%s has no effect with --%s", flag->key, ending);
		return error_hint(err, "give it to the command that commits");
	}
	return 0;
}

/* Only flags can contradict each other: any of these wins over no-ignored in the config. */
static int check_ignored_options(const struct settings *settings, const struct setting_list *flags,
				 struct error *err)
{
	const char *earlier = NULL;

	ARRAY_EACH(flag, flags) {
		if (!text_ends_with(flag->key, "-ignored"))
			continue;
		if (earlier && !text_equal(earlier, flag->key))
			return error_set(err, "--%s and --%s contradict each other", earlier,
					 flag->key);
		earlier = flag->key;
	}
	if (settings->with_ignored && settings->branch)
		return error_set(
			err,
			"--with-ignored has no effect with --branch, which takes no ignored file");
	if (settings->export_all && !settings->output && settings->verb != VERB_EXPORT)
		return error_set(err, "--all has no effect without --export");
	return 0;
}

static int store_flags(struct settings *settings, const struct setting_list *flags,
		       struct error *err)
{
	ARRAY_EACH(flag, flags) {
		const struct option *option = option_of_verb(flag->key, settings->verb);

		if (option->kind != OPTION_SANDBOX &&
		    option_store(option, flag->value, settings, err) < 0)
			return -1;
	}
	if (settings->throwaway && settings->ending == END_COMMIT)
		return error_set(err, "--throwaway and --commit contradict each other");
	if (settings->branch && settings->on_conflict != CONFLICT_REFUSE)
		return error_set(err, "--on-conflict has no effect with --branch, which writes "
				      "none of your files");
	if (settings->message && !settings->branch && settings->verb != VERB_CHECKPOINT)
		return error_set(err, "--message has no effect without --branch");
	if (check_ignored_options(settings, flags, err) < 0)
		return -1;
	if (settings->stat && settings->tool)
		return error_set(err, "--stat and --tool contradict each other");
	return check_commit_options(settings, flags, err);
}

static int store_key(struct settings *settings, const struct setting *setting, const char *home,
		     struct error *err)
{
	const struct option *option = option_find(setting->key);

	if (option->kind != OPTION_PATH)
		return option_store(option, setting->value, settings, err);

	AUTO(mem) char *path = expand_text(&(struct expansion){.home = home}, setting->value, err);

	if (path && *path != '/')
		return error_set(err, "%s must start with / or ~/", option->name);
	return path ? option_store(option, path, settings, err) : -1;
}

static int store_config(struct settings *settings, struct setting_list *config, const char *home,
			struct error *err)
{
	AUTO(mem) char *workspace = NULL;

	/* Sections follow the top level in the file, so they win by coming later. */
	ARRAY_EACH(setting, config) {
		/* Where no workspace can be, as in $HOME, no section applies. */
		if (setting->workspace && !workspace &&
		    workspace_find(settings, &workspace, err) < 0 && fs_is_fault(err->code))
			return -1;
		if (option_find(setting->key)->kind == OPTION_SANDBOX) {
			setting_list_move(&settings->sandbox, setting);
		} else if (conf_fits_workspace(setting, workspace)) {
			if (store_key(settings, setting, home, err) < 0)
				return error_prefix(err, "%s", setting->origin);
			setting_list_move(&settings->stored, setting);
		}
	}
	return 0;
}

/* A relative XDG directory is invalid, and to be ignored. */
static char *base_directory(const char *variable, const char *home, const char *usual)
{
	const char *value = getenv(variable);
	AUTO(mem) char *base = NULL;

	if (value && *value == '/')
		return path_absolute(value, "ephemeral");
	base = home ? path_join(home, usual) : NULL;
	return base ? path_join(base, "ephemeral") : NULL;
}

static int load_defaults(struct settings *settings, struct error *err)
{
	AUTO(setting_list) struct setting_list config = {0};
	AUTO(mem) char *home = expand_home();
	free(settings->state_dir);
	settings->state_dir = NULL;
	settings->usual_state_dir = base_directory("XDG_STATE_HOME", home, ".local/state");

	AUTO(mem) char *file = path_join(settings->config_dir, "config");

	return conf_read(file, &config, err) < 0 ? -1 : store_config(settings, &config, home, err);
}

/* Puts the environment, and then the flags, over what the config has set. */
static int override_config(struct settings *settings, const struct setting_list *flags,
			   struct error *err)
{
	const char *variable = getenv("EPHEMERAL_STATE_DIR");
	AUTO(mem)
	char *standing = text_copy_optional(settings->state_dir ? settings->state_dir
								: settings->usual_state_dir);

	if (variable && *variable &&
	    option_store(option_find("state-dir"), variable, settings, err) < 0)
		return -1;
	if (store_flags(settings, flags, err) < 0)
		return -1;
	if (!settings->state_dir) {
		settings->state_dir = text_copy_optional(settings->usual_state_dir);
		return 0;
	}
	settings->names_state_dir = !text_equal(settings->state_dir, standing);
	free(settings->usual_state_dir);
	settings->usual_state_dir = NULL;
	return 0;
}

void settings_begin(struct settings *settings, enum verb_mask verb)
{
	AUTO(mem) char *home = expand_home();

	*settings =
		(struct settings){.verb = verb,
				  .config_dir = base_directory("XDG_CONFIG_HOME", home, ".config"),
				  .undo_age = SECOND * 7 * 86400,
				  .undo_size = UINT64_C(5) << 30,
				  .kept_age = -1};
	if (!settings->config_dir)
		settings->config_dir = text_copy("/nonexistent/ephemeral");
}

int settings_load(struct settings *settings, enum verb_mask verb, char *const *args,
		  struct error *err)
{
	AUTO(setting_list) struct setting_list flags = {0};

	settings_begin(settings, verb);
	if (read_words(settings, &flags, verb, args, err) < 0 ||
	    store_flags(settings, &flags, err) < 0)
		return -1;
	if (settings->help)
		return 0;
	/* Even with a broken config the state directory is worked out, for a recovery. */
	int loaded = load_defaults(settings, err);

	if (override_config(settings, &flags, err) < 0 || loaded < 0)
		return -1;
	ARRAY_EACH(flag, &flags)
		setting_list_move(option_find(flag->key)->kind == OPTION_SANDBOX
					  ? &settings->sandbox
					  : &settings->stored,
				  flag);
	if (settings->state_dir)
		return 0;
	(void)error_set(err, "there is no home directory to keep sessions in");
	return error_hint(err, "set HOME, or name a directory with --state-dir");
}

void settings_save_ending(const struct settings *settings, struct strings *lines)
{
	ARRAY_EACH(setting, &settings->stored) {
		const char *value = setting->value;

		/* The session itself says where it is, and which project it is of. */
		if (text_equal(setting->key, "state-dir") || text_equal(setting->key, "workspace"))
			continue;
		if (text_equal(setting->key, "report"))
			value = settings->report;
		strings_take(lines,
			     text_format("%s%s%s%s", setting->is_flag ? "--" : "", setting->key,
					 value ? "=" : "", value ? value : ""));
	}
}

int settings_restore_ending(struct settings *settings, const struct strings *lines,
			    struct error *err)
{
	ARRAY_EACH(line, lines) {
		const char *flag = text_after(*line, "--");
		const char *start = flag ? flag : *line, *equals = strchr(start, '=');
		const char *value = equals ? equals + 1 : NULL;
		AUTO(mem) char *key = text_copy_n(start, strcspn(start, "="));
		const struct option *of_run = option_of_verb(key, VERB_RUN | VERB_RESUME);
		const struct option *option = of_run ? of_run : option_find(key);

		if (!option || option->kind == OPTION_SANDBOX)
			return error_set(err, "the record of the run has the unknown option %s",
					 key);
		if (option_check(option, value, err) < 0 ||
		    option_store(option, value, settings, err) < 0)
			return -1;
		*ARRAY_PUSH(&settings->stored) =
			(struct setting){.key = option->name,
					 .value = text_copy_optional(value),
					 .origin = text_copy("the record of the run"),
					 .is_flag = flag != NULL};
	}
	return 0;
}

bool settings_has_flag(const struct settings *settings, const char *name)
{
	ARRAY_EACH(setting, &settings->stored)
		if (setting->is_flag && text_equal(setting->key, name))
			return true;
	return false;
}

bool settings_can_prompt(const struct settings *settings)
{
	return settings->ending == END_ASK && isatty(STDIN_FILENO) && isatty(STDERR_FILENO);
}

void settings_cleanup(struct settings *settings)
{
	free(settings->report);
	free(settings->output);
	free(settings->name);
	free(settings->workspace);
	free(settings->state_dir);
	free(settings->usual_state_dir);
	free(settings->config_dir);
	free(settings->tool);
	free(settings->check);
	free(settings->unified);
	free(settings->prompt);
	free(settings->expect);
	free(settings->from);
	free(settings->branch);
	free(settings->message);
	setting_list_cleanup(&settings->sandbox);
	setting_list_cleanup(&settings->stored);
	strings_cleanup(&settings->operands);
	strings_cleanup(&settings->rest);
	*settings = (struct settings){0};
}
