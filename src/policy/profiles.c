#include "policy/profiles.h"

#include <string.h>
#include <strings.h>
#include <sys/utsname.h>

#include "base/path.h"
#include "config/conf.h"
#include "config/expand.h"
#include "policy/placeholders.h"

/* The build turns each file of profiles/ into one row: see profile_rows.awk. */
static const struct built_in {
	const char *name;
	/* From a first line "# Opt-in: ...". Such a profile is never chosen by a command's name. */
	const char *exposure;
	const char *fields; /* key, value and origin of each setting, each with its NUL */
} built_ins[] = {
#include "policy/profiles.inc"
};

static const struct built_in *find_built_in(const char *name)
{
	for (size_t i = 0; i < LENGTH(built_ins); i++)
		if (text_equal(built_ins[i].name, name))
			return &built_ins[i];
	return NULL;
}

static const char *exposure_of(const char *name)
{
	const struct built_in *profile = find_built_in(name);

	return profile ? profile->exposure : NULL;
}

bool profiles_is_opt_in(const char *name)
{
	return exposure_of(name) != NULL;
}

static bool exists(const struct settings *settings, const char *name)
{
	ARRAY_EACH(setting, &settings->sandbox)
		if (text_equal(setting->profile, name))
			return true;
	return find_built_in(name);
}

static bool applies(const struct active_settings *active, const struct setting *setting,
		    const char *workspace)
{
	return (!setting->profile || strings_contain(&active->profiles, setting->profile)) &&
	       conf_fits_workspace(setting, workspace);
}

void profiles_list(const struct settings *settings, struct strings *names)
{
	for (size_t i = 0; i < LENGTH(built_ins); i++)
		strings_add(names, built_ins[i].name);
	ARRAY_EACH(setting, &settings->sandbox)
		if (setting->profile && !strings_contain(names, setting->profile))
			strings_add(names, setting->profile);
}

static int unknown_profile(const struct setting *setting, struct error *err)
{
	AUTO(bytes) struct bytes names = {0};

	for (size_t i = 0; i < LENGTH(built_ins); i++)
		bytes_printf(&names, "%s%s", i ? ", " : "", built_ins[i].name);
	(void)error_set(err, "there is no profile \"%s\"", setting->value);
	if (!setting->is_flag)
		error_add_prefix(err, "%s", setting->origin);
	return error_hint(err, "built in: %s; define others as [profile NAME] in the config",
			  bytes_text(&names));
}

/*
 * A misspelt section such as [profile Claude] would never apply, and its hide rules would be
 * silently off.
 */
static int check_spelling(const struct active_settings *active, const struct settings *settings,
			  struct error *err)
{
	ARRAY_EACH(setting, &settings->sandbox) {
		if (!setting->profile || strings_contain(&active->profiles, setting->profile))
			continue;
		ARRAY_EACH(name, &active->profiles)
			if (strcasecmp(*name, setting->profile) == 0 && find_built_in(*name))
				return error_set(err, "%s: write [profile %s], not [profile %s]",
						 setting->origin, *name, setting->profile);
	}
	return 0;
}

/* A profile may name others, so this goes round until none is new. */
static int add_named_profiles(struct active_settings *active, const struct settings *settings,
			      const char *workspace, struct error *err)
{
	for (size_t known = 0; known < active->profiles.count;) {
		known = active->profiles.count;
		ARRAY_EACH(setting, &settings->sandbox) {
			if (!text_equal(setting->key, "profile") ||
			    strings_contain(&active->profiles, setting->value) ||
			    !applies(active, setting, workspace))
				continue;
			if (!exists(settings, setting->value))
				return unknown_profile(setting, err);
			strings_add(&active->profiles, setting->value);
		}
	}
	return 0;
}

/* Unlike the user's, a built-in variable may name ${workspace_id}. */
static int expand_variable(struct setting *setting, const char *workspace, struct strings *expanded,
			   struct error *err)
{
	AUTO(strings) struct strings locals = {0};

	placeholders_add_id(&locals, workspace);

	char *value = expand_text(&(struct expansion){.locals = &locals}, setting->value, err);

	if (!value)
		return -1;
	strings_take(expanded, value);
	setting->value = value;
	return 0;
}

static char *next_field(const char **fields)
{
	const char *field = *fields;

	*fields += strlen(field) + 1;
	return (char *)field;
}

static int read_built_in(struct active_settings *active, const struct built_in *profile,
			 const char *workspace, struct error *err)
{
	for (const char *fields = profile->fields; *fields;) {
		struct setting *setting = ARRAY_PUSH(&active->built_in);

		setting->key = next_field(&fields);
		setting->value = next_field(&fields);
		setting->origin = next_field(&fields);
		setting->profile = (char *)profile->name;
		if (text_equal(setting->key, "env") && strchr(setting->value, '$') &&
		    expand_variable(setting, workspace, &active->expanded, err) < 0)
			return -1;
	}
	return 0;
}

static int read_built_ins(struct active_settings *active, const char *workspace, struct error *err)
{
	ARRAY_EACH(name, &active->profiles) {
		const struct built_in *profile = find_built_in(*name);

		if (profile && read_built_in(active, profile, workspace, err) < 0)
			return -1;
	}
	return 0;
}

/* The top of the config, its profiles, its workspaces, the flags. */
static int strength(const struct setting *setting)
{
	if (setting->is_flag)
		return 3;
	return setting->workspace ? 2 : setting->profile != NULL;
}

int active_settings_make(struct active_settings *active, const struct settings *settings,
			 const char *workspace, const char *program, struct error *err)
{
	const char *const implied[] = {"default", path_name(program)};

	for (size_t i = 0; i < LENGTH(implied); i++)
		if (exists(settings, implied[i]) && !exposure_of(implied[i]) &&
		    !strings_contain(&active->profiles, implied[i]))
			strings_add(&active->profiles, implied[i]);
	if (add_named_profiles(active, settings, workspace, err) < 0 ||
	    check_spelling(active, settings, err) < 0 || read_built_ins(active, workspace, err) < 0)
		return -1;
	ARRAY_EACH(setting, &active->built_in)
		*ARRAY_PUSH(active) = (struct choice){setting, RANK_BUILT_IN};
	for (int level = 0; level <= 3; level++)
		ARRAY_EACH(setting, &settings->sandbox)
			if (strength(setting) == level && applies(active, setting, workspace))
				*ARRAY_PUSH(active) = (struct choice){
					setting, setting->is_flag ? RANK_FLAG : RANK_CONFIG};
	return 0;
}

void active_settings_cleanup(struct active_settings *active)
{
	free(active->items);
	strings_cleanup(&active->profiles);
	free(active->built_in.items);
	strings_cleanup(&active->expanded);
	*active = (struct active_settings){0};
}

const char *active_settings_value(const struct active_settings *active,
				  const struct strings *remembered, const char *key,
				  const char *value)
{
	const char *earlier = NULL;

	ARRAY_EACH(line, remembered) {
		const char *rest = text_after(*line, key);

		earlier = rest && *rest == '=' ? rest + 1 : earlier;
	}
	ARRAY_EACH(choice, active) {
		if (!text_equal(choice->setting->key, key))
			continue;
		value = choice->setting->value;
		earlier = choice->rank == RANK_FLAG ? NULL : earlier;
	}
	return earlier ? earlier : value;
}

/* The default is not remembered, so that an agent which joins on a resume gets its own choice. */
char *active_settings_hostname(const struct active_settings *active,
			       const struct strings *remembered, struct strings *remember)
{
	const char *name = active_settings_value(active, remembered, "hostname", NULL);
	struct utsname system;

	if (!name)
		return text_copy("ephemeral");
	strings_take(remember, text_format("hostname=%s", name));
	return text_copy(text_equal(name, "host") && uname(&system) == 0 ? system.nodename : name);
}

void active_settings_warn(const struct active_settings *active, struct strings *warnings)
{
	ARRAY_EACH(name, &active->profiles) {
		const char *text = exposure_of(*name);

		if (text)
			strings_take(warnings, text_format("profile %s: %s", *name, text));
	}
}
