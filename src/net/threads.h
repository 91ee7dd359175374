/* Threads for the proxy's steps that block. Nobody waits for them. */
#pragma once

#include <stdbool.h>

bool threads_start(void *(*work)(void *context), void *context);
