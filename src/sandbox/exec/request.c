/*
 * After the process state come NUL-separated fields: the directory, the variables, "", the
 * arguments.
 */
#include "sandbox/exec/request.h"

#include <errno.h>
#include <signal.h>
#include <sys/stat.h>

#include "base/fd.h"

enum {
	SIGNALS = 64,
	LARGEST = 64 << 20
};

int exec_request_write(const struct exec_request *exec_request)
{
	AUTO(bytes) struct bytes data = {0};

	bytes_add(&data, &exec_request->process_state, sizeof(exec_request->process_state));
	bytes_add_field(&data, exec_request->cwd);
	ARRAY_EACH(variable, &exec_request->env)
		bytes_add_field(&data, *variable);
	bytes_add_field(&data, "");
	ARRAY_EACH(word, &exec_request->argv)
		bytes_add_field(&data, *word);
	return fd_from_memory(data.data, data.size);
}

int exec_request_read(struct exec_request *exec_request, int fd)
{
	AUTO(bytes) struct bytes fields = {0};
	size_t at = 0;

	if (fd_read(fd, &exec_request->process_state, sizeof(exec_request->process_state)) < 0 ||
	    fd_read_all(fd, LARGEST, &fields) < 0)
		return -1;
	exec_request->cwd = text_copy_optional(bytes_next(&fields, &at, '\0'));
	for (const char *field; (field = bytes_next(&fields, &at, '\0')) && *field;)
		strings_add(&exec_request->env, field);
	for (const char *field; (field = bytes_next(&fields, &at, '\0'));)
		strings_add(&exec_request->argv, field);
	errno = EPROTO;
	return exec_request->argv.count > 0 ? 0 : -1;
}

void exec_request_note_process_state(struct exec_request *exec_request)
{
	struct sigaction action;

	exec_request->process_state.umask = umask(0);
	umask(exec_request->process_state.umask);
	for (int number = 1; number <= SIGNALS; number++)
		if (sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
			exec_request->process_state.ignored |= UINT64_C(1) << (number - 1);
}

void exec_request_adopt_process_state(const struct exec_request *exec_request)
{
	umask(exec_request->process_state.umask);
	for (int number = 1; number <= SIGNALS; number++)
		signal(number,
		       exec_request->process_state.ignored >> (number - 1) & 1 ? SIG_IGN : SIG_DFL);
}

void exec_request_cleanup(struct exec_request *exec_request)
{
	strings_cleanup(&exec_request->argv);
	strings_cleanup(&exec_request->env);
	free(exec_request->cwd);
	exec_request->cwd = NULL;
}
