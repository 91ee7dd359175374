/* Writes the archive of export and --export. */
#pragma once

#include "cli/cli.h"

/* Reads call->changes and writes them to settings.output. The open session is locked meanwhile. */
MUST_CHECK int export_session(struct invocation *call, struct error *err);
