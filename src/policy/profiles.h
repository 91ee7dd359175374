/* Picks, from the built-in profiles, the config and the flags, the settings that apply to a run. */
#pragma once

#include "config/settings.h"
#include "policy/draft.h"

struct choice {
	const struct setting *setting;
	enum rank rank;
};

struct active_settings {
	struct choice *items; /* from the weakest to the strongest */
	size_t count, capacity;
	struct strings profiles;      /* the names of those in use */
	struct setting_list built_in; /* their strings are constants, or lie in expanded */
	struct strings expanded;
};

/* Adds the names of the built-in profiles and of the config's. */
void profiles_list(const struct settings *settings, struct strings *names);
/* active->profiles holds, on entry, those that earlier runs of the session used. */
MUST_CHECK int active_settings_make(struct active_settings *active, const struct settings *settings,
				    const char *workspace, const char *program, struct error *err);
void active_settings_cleanup(struct active_settings *active);
/* A flag wins, then what the session ran with before, then the config, then value. */
const char *active_settings_value(const struct active_settings *active,
				  const struct strings *remembered, const char *key,
				  const char *value);
/* The host name inside. A choice of one is added to remember. */
char *active_settings_hostname(const struct active_settings *active,
			       const struct strings *remembered, struct strings *remember)
	__attribute__((returns_nonnull));
/* Adds a line for each opt-in profile in use, which says what it exposes. */
void active_settings_warn(const struct active_settings *active, struct strings *warnings);

/* Whether it is a built-in one that applies only when it is named. name may be NULL. */
bool profiles_is_opt_in(const char *name);
