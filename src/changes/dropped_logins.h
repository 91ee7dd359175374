/* A program without a profile may log in, and leave its token among what no rule keeps. */
#pragma once

#include "session/session.h"

/* The absolute path of one such file of a settled session, or NULL. */
char *dropped_login_find(const struct session *session);
/* Whether a file of that name is likely to hold a login. */
bool dropped_login_has_name(const char *name);
