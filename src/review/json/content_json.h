/* What a session's git work holds, as the members "commits" and "committed_paths". */
#pragma once

#include "changes/selection.h"

void content_json_add(struct bytes *out, const struct selection *selection);
