/* Time as nanoseconds. */
#pragma once

#include <stdint.h>

#define SECOND INT64_C(1000000000)
#define MILLISECOND (SECOND / 1000)

/* Since the epoch, as file times are. */
int64_t clock_now(void);
int64_t clock_monotonic(void);
/* When the machine booted, by the clock as it is set now. It moves only when the clock is set. */
int64_t clock_boot_time(void);
/* The earliest time that a file can still be given. */
int64_t clock_file_time(void);
/* Returns once every file time that the kernel hands out is at least time: a tick at most. */
void clock_wait_for_file_time(int64_t time);

/* Of two timeouts for poll, where -1 is none. */
int clock_sooner(int a, int b);

enum {
	BOOT_ID_SIZE = 37
};

/* What tells this boot from any other; empty if it cannot be read. A fault is noted. */
void clock_read_boot_id(char id[BOOT_ID_SIZE]);
