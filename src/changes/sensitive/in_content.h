/* The versions in new commits and the index are judged as files are: a checkout makes them files.
 */
#pragma once

#include "changes/content/content.h"
#include "changes/sensitive/reach.h"

/* Sets the verdict of each of its files. */
MUST_CHECK int in_content_judge(const struct reach *reach, struct git_content *content,
				struct error *err);
