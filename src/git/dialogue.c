#include "git/dialogue.h"

#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/process.h"
#include "git/run.h"

enum {
	PATIENCE_MS = 10000 /* a FIFO in the place of a .gitignore makes git wait for ever */
};

static bool start(struct dialogue *dialogue, const char *work_tree, const char *const *argv)
{
	int ends[2];
	struct error ignored;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return false;

	AUTO(fd) int ours = ends[0];
	AUTO(fd) int theirs = ends[1];
	AUTO(fd) int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
	struct git_call call = {.work_tree = work_tree,
				.answers_at_once = true,
				.input_fd = theirs,
				.complaint_fd = nowhere};

	dialogue->git = git_start(&call, argv, theirs, &ignored);
	if (dialogue->git > 0)
		dialogue->socket = fd_take(&ours);
	return dialogue->git > 0;
}

bool dialogue_ask(struct dialogue *dialogue, const char *work_tree, const char *const *argv,
		  const char *question, size_t size)
{
	bytes_truncate(&dialogue->heard, 0);
	if (dialogue->git <= 0 && !start(dialogue, work_tree, argv))
		return false;
	return send(dialogue->socket, question, size, MSG_NOSIGNAL) == (ssize_t)size;
}

static bool hear_more(struct dialogue *dialogue)
{
	char block[64 << 10];

	if (poll(&(struct pollfd){dialogue->socket, POLLIN, 0}, 1, PATIENCE_MS) <= 0)
		return false;

	ssize_t size = read(dialogue->socket, block, sizeof(block));

	if (size > 0)
		bytes_add(&dialogue->heard, block, (size_t)size);
	return size > 0;
}

bool dialogue_hear_fields(struct dialogue *dialogue, char separator, size_t count)
{
	for (size_t at = 0; count > 0; at++) {
		if (at == dialogue->heard.size && !hear_more(dialogue))
			return false;
		count -= dialogue->heard.data[at] == separator;
	}
	return true;
}

bool dialogue_hear_size(struct dialogue *dialogue, size_t size)
{
	while (dialogue->heard.size < size)
		if (!hear_more(dialogue))
			return false;
	return true;
}

void dialogue_cleanup(struct dialogue *dialogue)
{
	if (dialogue->git > 0) {
		close(dialogue->socket);
		kill(dialogue->git, SIGKILL);
		process_wait(dialogue->git);
	}
	bytes_cleanup(&dialogue->heard);
	*dialogue = (struct dialogue){0};
}
