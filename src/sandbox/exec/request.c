/* After the manners come NUL-separated fields: the directory, the variables, "", the arguments. */
#include "sandbox/exec/request.h"

#include <errno.h>
#include <signal.h>
#include <sys/stat.h>

#include "base/fd.h"

enum {
	SIGNALS = 64,
	LARGEST = 64 << 20
};

int visit_write(const struct visit *visit)
{
	AUTO(bytes) struct bytes data = {0};

	bytes_add(&data, &visit->manners, sizeof(visit->manners));
	bytes_add_field(&data, visit->cwd);
	ARRAY_EACH(variable, &visit->env)
		bytes_add_field(&data, *variable);
	bytes_add_field(&data, "");
	ARRAY_EACH(word, &visit->argv)
		bytes_add_field(&data, *word);
	return fd_from_memory(data.data, data.size);
}

int visit_read(struct visit *visit, int fd)
{
	AUTO(bytes) struct bytes fields = {0};
	size_t at = 0;

	if (fd_read(fd, &visit->manners, sizeof(visit->manners)) < 0 ||
	    fd_read_all(fd, LARGEST, &fields) < 0)
		return -1;
	visit->cwd = text_copy_optional(bytes_next(&fields, &at, '\0'));
	for (const char *field; (field = bytes_next(&fields, &at, '\0')) && *field;)
		strings_add(&visit->env, field);
	for (const char *field; (field = bytes_next(&fields, &at, '\0'));)
		strings_add(&visit->argv, field);
	errno = EPROTO;
	return visit->argv.count > 0 ? 0 : -1;
}

void visit_note_manners(struct visit *visit)
{
	struct sigaction action;

	visit->manners.umask = umask(0);
	umask(visit->manners.umask);
	for (int number = 1; number <= SIGNALS; number++)
		if (sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
			visit->manners.ignored |= UINT64_C(1) << (number - 1);
}

void visit_adopt_manners(const struct visit *visit)
{
	umask(visit->manners.umask);
	for (int number = 1; number <= SIGNALS; number++)
		signal(number, visit->manners.ignored >> (number - 1) & 1 ? SIG_IGN : SIG_DFL);
}

void visit_cleanup(struct visit *visit)
{
	strings_cleanup(&visit->argv);
	strings_cleanup(&visit->env);
	free(visit->cwd);
	visit->cwd = NULL;
}
