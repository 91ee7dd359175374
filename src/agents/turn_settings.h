/* Our hooks as JSON settings, in the form that most of the agents have taken from claude. */
#pragma once

#include "base/text.h"

/* One of the agent's events, and what it means to us. */
struct turn_event_name {
	const char *name, *meaning;
	const char *matcher; /* or NULL */
	int seconds;	     /* the longest timeout that the agent allows; or 0 */
};

struct turn_settings {
	const struct turn_event_name *events; /* up to one without a name */
	int ticks_per_second;		      /* the unit of a timeout */
	bool is_flat;			      /* copilot's form, which has no groups of hooks */
	const char *name; /* for gemini to show in place of the command; or NULL */
};

/*
 * Writes what others has, which may be empty, with our hooks after its own. Gives false if others
 * is not of that form.
 */
bool turn_settings_write(struct bytes *out, const struct turn_settings *settings,
			 const struct bytes *others);
/* The same hooks as a TOML file of their own, for codex. */
void turn_settings_write_toml(struct bytes *out, const struct turn_settings *settings);
