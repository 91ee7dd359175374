#include "git/ignore_query.h"

#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/process.h"
#include "git/run.h"

enum {
	FIELDS_IN_ANSWER = 4, /* the rule's file, its line and its pattern, and the path */
	PATIENCE_MS = 10000   /* a FIFO in the place of a .gitignore makes git wait for ever */
};

static void start(struct ignore_query *query, const char *work_tree)
{
	int ends[2];
	struct error ignored;

	query->work_tree = text_copy(work_tree);
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return;

	AUTO(fd) int theirs = ends[1];
	AUTO(fd) int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
	struct git_call call = {.work_tree = work_tree,
				.answers_at_once = true,
				.input_fd = theirs,
				.complaint_fd = nowhere};

	query->socket = ends[0];
	query->git = git_start(&call,
			       GIT("check-ignore", "-z", "--stdin", "--verbose", "--non-matching",
				   query->with_index ? NULL : "--no-index"),
			       theirs, &ignored);
}

static bool receive_answer(int socket, struct bytes *answer)
{
	for (size_t fields = 0; fields < FIELDS_IN_ANSWER;) {
		char block[4096];

		if (poll(&(struct pollfd){socket, POLLIN, 0}, 1, PATIENCE_MS) <= 0)
			return false;

		ssize_t size = read(socket, block, sizeof(block));

		if (size <= 0)
			return false;
		bytes_add(answer, block, (size_t)size);
		for (ssize_t i = 0; i < size; i++)
			fields += block[i] == '\0';
	}
	return true;
}

bool ignore_query_ask(struct ignore_query *query, const char *work_tree, const char *name,
		      bool is_dir)
{
	/* "./" keeps a leading colon from being pathspec magic; "/" says that it is a directory. */
	AUTO(mem) char *question = text_format("./%s%s", name, is_dir ? "/" : "");
	AUTO(bytes) struct bytes answer = {0};
	size_t at = 0;

	if (!text_equal(query->work_tree, work_tree)) {
		ignore_query_cleanup(query);
		start(query, work_tree);
	}
	/* Git ends at a path that lies behind a symlink, so the next question starts another. */
	if (query->git <= 0 ||
	    send(query->socket, question, strlen(question) + 1, MSG_NOSIGNAL) < 0 ||
	    !receive_answer(query->socket, &answer)) {
		ignore_query_cleanup(query);
		return false;
	}
	bytes_next(&answer, &at, '\0');
	bytes_next(&answer, &at, '\0');

	const char *pattern = bytes_next(&answer, &at, '\0');

	return *pattern && *pattern != '!';
}

void ignore_query_cleanup(struct ignore_query *query)
{
	fd_cleanup(&query->socket);
	if (query->git > 0) {
		kill(query->git, SIGKILL);
		process_wait(query->git);
	}
	free(query->work_tree);
	*query = (struct ignore_query){.with_index = query->with_index, .socket = -1};
}
