/*
 * Linked into the build that tests/sanitized/pick measures. Each basic block that runs sets its
 * byte in a file, which forked processes and the sandbox's init share through the mapping.
 */
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
	PROGRAM_SIZE = 1 << 21,
	SMALLEST_BLOCK = 4
};

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the toolchain's names */
extern const char __executable_start[];
void __sanitizer_cov_trace_pc(void);

static char *blocks;

void __sanitizer_cov_trace_pc(void)
{
	uintptr_t offset = (uintptr_t)__builtin_return_address(0) - (uintptr_t)__executable_start;

	if (blocks && offset < PROGRAM_SIZE)
		blocks[offset / SMALLEST_BLOCK] = 1;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

/* The two programs have a half of the file each. */
static __attribute__((constructor)) void map_blocks(int argc, char **argv)
{
	const size_t half = PROGRAM_SIZE / SMALLEST_BLOCK;
	const char *path = getenv("EPHEMERAL_TEST_BLOCKS");
	int fd = path && argc > 0 ? open(path, O_RDWR | O_CREAT, 0644) : -1;

	if (fd < 0)
		return;

	off_t start = strstr(argv[0], "ephemeral-verbs") ? (off_t)half : 0;
	void *mapped = MAP_FAILED;

	if (ftruncate(fd, 2 * (off_t)half) == 0)
		mapped = mmap(NULL, half, PROT_READ | PROT_WRITE, MAP_SHARED, fd, start);
	blocks = mapped == MAP_FAILED ? NULL : mapped;
	close(fd);
}
