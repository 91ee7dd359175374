/* The rows that make up one conversation in opencode's database. */
#pragma once

#include "agents/database.h"

/* Adds a copy of the conversation under new ids, as the latest. id needs no quoting. */
MUST_CHECK int opencode_rows_copy(const struct database *database, const char *id,
				  struct error *err);
