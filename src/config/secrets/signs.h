/* What a secret's name and value look like. docs/secrets.md lists the same. */
#pragma once

#include "base/text.h"

/* What stands where a value cannot be left empty. */
#define SIGNS_NO_SECRET "withheld"

/* GITHUB_TOKEN, smtpPass, --api-key; but not TOKEN_FILE or signingKey. size is the value's. */
bool signs_name_is_secret(const char *name, size_t size);
/* http_proxy, or the key "proxy". */
bool signs_name_is_proxy(const char *name);
/* Whether a word starts as the tokens of a well-known service do, and is as long. */
bool signs_is_token(const char *word, size_t size);
/* Whether a value is one long run of letters and digits, such as only a generator makes. */
bool signs_is_random(const char *value, size_t size);
/* Whether a value is a switch, a small number or a path, whatever its name says. */
bool signs_is_harmless(const char *value, size_t size);
