/*
 * Notes what the host had while the command runs (see run_log.h): it lists the reviewed
 * directories, and hashes each host file as soon as the session first writes to it.
 */
#pragma once

/* The work of a helper (base/helper.h), whose context is the session. */
void recorder_work(const void *context, int stop_fd);
