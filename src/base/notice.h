/* What the user should hear of while work goes on. Only src/cli knows how it is shown. */
#pragma once

#include "base/error.h"
#include "base/text.h"

/* The line is not escaped. It may continue the notice before it. */
void notice_listen(void (*listener)(const char *line, bool continues));

void notice(const char *format, ...) PRINTF(1);
/* A further line of the last one. */
void notice_more(const char *format, ...) PRINTF(1);
/* Passes each line on, and empties the list. One that is indented belongs to the one before. */
void notice_all(struct strings *lines);
/* The message of an error, and its hints. */
void notice_error(const struct error *err);
