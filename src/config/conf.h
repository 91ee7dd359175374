/* Reads the INI format of the user's config and of the built-in profiles. */
#pragma once

#include "config/settings.h"

/*
 * Adds the checked settings of text to list; file names it in messages.
 * A [workspace DIR] is stored as it was written.
 */
MUST_CHECK int conf_parse(const char *file, const char *text, size_t size,
			  struct setting_list *list, struct error *err);
/* A file that does not exist is empty. */
MUST_CHECK int conf_read(const char *path, struct setting_list *list, struct error *err);
/* Whether a setting stands outside every [workspace], or in one that holds workspace. */
bool conf_fits_workspace(const struct setting *setting, const char *workspace);
/* key must outlive the list. */
void setting_list_add(struct setting_list *list, const char *key, const char *value,
		      const char *origin);
/* Leaves *setting empty. */
void setting_list_move(struct setting_list *list, struct setting *setting);
void setting_list_cleanup(struct setting_list *list);
