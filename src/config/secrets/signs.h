/* What a secret's name and value look like. docs/secrets.md has a summary. */
#pragma once

#include "base/text.h"

/* What stands where a value cannot be left empty. */
#define SIGNS_NO_SECRET "withheld"

/* GITHUB_TOKEN, smtpPass, --api-key; but not TOKEN_FILE or signingKey. A weak sign, such as "key",
 * needs a value that is long enough and no number. With a NULL value, any sign will do. */
bool signs_name_is_secret(const char *name, const char *value, size_t size);
/* http_proxy, or the key "proxy". */
bool signs_name_is_proxy(const char *name);
/* Whether a word starts as the tokens of a well-known service do, and is as long. */
bool signs_is_token(const char *word, size_t size);
/* Whether a word has a long run of both cases and digits, which no hash or name has. */
bool signs_has_random_run(const char *word, size_t size);
/* Whether the option of that program is followed by a password. NULL stands for any option. */
bool signs_option_takes_password(const char *program, const char *option);
/* Whether a value is one long run of letters and digits, such as only a generator makes. */
bool signs_is_random(const char *value, size_t size);
/* Whether a value is a switch, a small number or a path, whatever its name says. */
bool signs_is_harmless(const char *value, size_t size);
