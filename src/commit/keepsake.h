/*
 * What reaches the host even if the session is discarded: a refreshed login, and transcripts. Both
 * are the agent's bytes, and are checked as such. What is not taken gets a sentence in notices.
 */
#pragma once

#include "session/session.h"

void login_save(const struct session *session, struct strings *notices);
void history_save(const struct session *session, struct strings *notices);
