/* Ephemeral's own words, on standard error, escaped. */
#pragma once

#include "base/notice.h"
#include "config/settings.h"

/* Has the notices of the other folders said too; see base/notice.h. */
void say_begin(void);
void say(const char *format, ...) PRINTF(1);
/* An indented line under the last one. */
void say_more(const char *format, ...) PRINTF(1);
/* An indented line that ends in a command; see base/advice.h. */
void say_advice(const char *label, const char *verb, const char *session, const char *rest);
/* Whether output to fd gets colour, by --color, NO_COLOR and TERM. */
bool say_in_color(const struct settings *settings, int fd);
