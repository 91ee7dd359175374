/* Turns the text of a file with secrets into the one that the command is shown. */
#pragma once

#include "overlay/withheld.h"
#include "policy/policy.h"

struct secret_search clean_text_search_for(const struct policy *policy,
					   const struct mixed_file *file);
/* Takes the lines that hold what was found out of text, and adds them to withheld. */
void clean_text_take_secrets(const struct secrets *found, struct withheld_file *withheld,
			     struct bytes *text);
/* The same for all that the file is to be shown without. Gives whether there was anything. */
bool clean_text_make(const struct policy *policy, const char *state_dir,
		     const struct mixed_file *file, struct withheld_file *withheld,
		     struct bytes *text);
/*
 * Takes out what an earlier run was not shown. The command may have put such a line where no search
 * would know it for a secret.
 */
void clean_text_repeat(const struct withheld *past, struct withheld_file *withheld,
		       struct bytes *text);
