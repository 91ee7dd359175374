/* What the pin of a frozen session has otherwise than that of a shared one. */
#pragma once

#include "git/checkout/index_file.h"
#include "git/checkout/survey.h"

/* HEAD is on branch, or detached, at commit. No merge or rebase of the host's is under way. */
MUST_CHECK int frozen_pin_checkout(const struct session *session,
				   const struct repository *repository, struct index_file *index,
				   const char *commit, const char *branch, struct error *err);
/* What shows through stays ignored where the commit's own rules, which may be older, would not. */
MUST_CHECK int frozen_pin_excludes(const struct session *session,
				   const struct repository *repository,
				   const struct cached_part *part, const struct host_survey *survey,
				   struct error *err);
/* A rule that hides a path hides the checkout's file too. */
MUST_CHECK int frozen_pin_hidden(const struct session *session, struct error *err);
