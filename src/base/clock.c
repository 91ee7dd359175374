#include "base/clock.h"

#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

#include "base/failure.h"
#include "base/fd.h"

static int64_t read_clock(clockid_t clock)
{
	struct timespec now = {0};

	clock_gettime(clock, &now);
	return now.tv_sec * SECOND + now.tv_nsec;
}

int64_t clock_now(void)
{
	return read_clock(CLOCK_REALTIME);
}

int64_t clock_monotonic(void)
{
	return read_clock(CLOCK_MONOTONIC);
}

int64_t clock_boot_time(void)
{
	return MAX(read_clock(CLOCK_REALTIME) - read_clock(CLOCK_BOOTTIME), 0);
}

int64_t clock_file_time(void)
{
	return read_clock(CLOCK_REALTIME_COARSE);
}

void clock_wait_for_file_time(int64_t time)
{
	const struct timespec pause = {.tv_nsec = 200000};
	int64_t give_up = clock_monotonic() + SECOND; /* the clock may have been set back */

	while (clock_file_time() < time && clock_monotonic() < give_up)
		nanosleep(&pause, NULL);
}

void clock_read_boot_id(char id[BOOT_ID_SIZE])
{
	AUTO(fd) int fd = open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);

	memset(id, 0, BOOT_ID_SIZE);
	could_read(fd < 0 ? -1 : fd_read(fd, id, BOOT_ID_SIZE - 1), "the boot id");
}

int clock_sooner(int a, int b)
{
	return a < 0 || (b >= 0 && b < a) ? b : a;
}
