/* The last steps in the command's own process. */
#pragma once

#include "sandbox/init.h"

/*
 * Runs in a child of init or of a keeper. terminal is the pty's slave, or -1. A failure goes to the
 * launcher.
 */
void command_exec(const struct init_task *launch, int terminal) __attribute__((noreturn));
