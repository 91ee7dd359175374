/*
 * Bytes are looked at with MSG_PEEK, sent, and only then taken. Bulk goes through a pipe with
 * splice, which copies nothing. There are only a few pipes, since they count against a limit that
 * all of the user's programs share.
 */
#include "net/relay.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "base/fd.h"
enum {
	PIPE_COUNT = 4,
	PIPE_SIZE = 1 << 20,
	STEPS_PER_TURN = 16,
};

enum relay_step {
	STEP_ON,
	STEP_BULK, /* on, and much more is waiting */
	STEP_STOP,
	STEP_BROKEN
};

struct lent_pipe {
	int ends[2];
	bool is_open;
	size_t held; /* it is free while this is 0 */
};

static char buffer[2 * HTTP_HEAD_LIMIT];
static struct lent_pipe pipes[PIPE_COUNT];

/* measure gives the size of what is sought at the start of the data, or 0 if it is not whole. */
static enum head_result peek(int fd, size_t (*measure)(const char *data, size_t size), size_t *size)
{
	/*
	 * The end of input is checked before the data is peeked at, so that no bytes can arrive
	 * between the two.
	 */
	bool has_ended = poll(&(struct pollfd){.fd = fd, .events = POLLRDHUP}, 1, 0) > 0;
	ssize_t n = recv(fd, buffer, HTTP_HEAD_LIMIT, MSG_PEEK);

	*size = n > 0 ? measure(buffer, (size_t)n) : 0;
	if (*size > 0)
		return HEAD_WHOLE;
	if (n == HTTP_HEAD_LIMIT)
		return HEAD_TOO_LONG;
	return has_ended || (n < 0 && errno != EAGAIN) ? HEAD_CUT_OFF : HEAD_AWAITED;
}

enum head_result relay_peek_head(int fd, const char **head, size_t *size)
{
	*head = buffer;
	return peek(fd, http_head_size, size);
}

void relay_skip(int fd, size_t size)
{
	recv(fd, buffer, size, MSG_TRUNC);
}

static size_t at_most(const struct relay *relay, size_t size)
{
	return relay->left < size ? (size_t)relay->left : size;
}

/* If the sink is gone, the other direction still gets what it had sent. */
static enum relay_step after_failed_write(struct relay *relay)
{
	relay->is_done = errno != EAGAIN;
	return STEP_STOP;
}

static enum relay_step finish(struct relay *relay, int sink)
{
	shutdown(sink, SHUT_WR);
	relay->is_done = true;
	return STEP_STOP;
}

static enum relay_step send_first(struct relay *relay, int sink)
{
	struct bytes *first = &relay->first;
	ssize_t n = send(sink, first->data, first->size, 0);

	if (n < 0)
		return after_failed_write(relay);
	memmove(first->data, first->data + n, first->size - (size_t)n);
	bytes_truncate(first, first->size - (size_t)n);
	if (first->size == 0)
		bytes_cleanup(first);
	return STEP_ON;
}

/* Interim responses go before the real one, and after a 101 it is HTTP no more. */
static enum relay_step take_response(struct relay *relay, int source)
{
	const char *head;
	size_t size;
	enum head_result result = relay_peek_head(source, &head, &size);
	int status = result == HEAD_WHOLE ? http_status(head, size) : 0;

	if (result == HEAD_AWAITED)
		return STEP_STOP;
	relay->awaits_response = status / 100 == 1 && status != 101;
	if (relay->awaits_response)
		bytes_add(&relay->first, head, size);
	else if (status >= 200)
		http_add_last_response(&relay->first, head, size);
	if (relay->first.size > 0)
		relay_skip(source, size);
	return STEP_ON;
}

static size_t line_size(const char *data, size_t size)
{
	const char *end = memchr(data, '\n', size);

	return end ? (size_t)(end + 1 - data) : 0;
}

static enum relay_step take_chunk_line(struct relay *relay, int source)
{
	size_t size;
	enum head_result result = peek(source, line_size, &size);

	if (result == HEAD_AWAITED)
		return STEP_STOP;
	if (result != HEAD_WHOLE ||
	    !http_take_chunk_line(&relay->chunks, buffer, size, &relay->first, &relay->left))
		return STEP_BROKEN;
	relay_skip(source, size);
	return STEP_ON;
}

static enum relay_step copy(struct relay *relay, int source, int sink)
{
	ssize_t n = relay->left ? recv(source, buffer, at_most(relay, sizeof(buffer)), MSG_PEEK)
				: recv(source, buffer, sizeof(buffer), MSG_TRUNC);

	if (n < 0)
		return errno == EAGAIN ? STEP_STOP : STEP_BROKEN;
	if (n == 0)
		return finish(relay, sink);
	if (relay->left == 0)
		return STEP_ON;
	if ((n = send(sink, buffer, (size_t)n, 0)) < 0)
		return after_failed_write(relay);
	relay_skip(source, (size_t)n);
	relay->left -= (uint64_t)n;
	return n == sizeof(buffer) ? STEP_BULK : STEP_ON;
}

static struct lent_pipe *find_free_pipe(void)
{
	for (struct lent_pipe *pipe = pipes; pipe < pipes + PIPE_COUNT; pipe++) {
		if (!pipe->is_open &&
		    (pipe->is_open = pipe2(pipe->ends, O_NONBLOCK | O_CLOEXEC) == 0))
			fcntl(pipe->ends[0], F_SETPIPE_SZ, PIPE_SIZE);
		if (pipe->is_open && pipe->held == 0)
			return pipe;
	}
	return NULL;
}

/*
 * If splice moves nothing, the caller falls back on copying to find out why: splice also stops at
 * urgent data.
 */
static enum relay_step fill_pipe(struct relay *relay, int source)
{
	struct lent_pipe *pipe = find_free_pipe();
	ssize_t n = pipe ? splice(source, NULL, pipe->ends[1], NULL, at_most(relay, PIPE_SIZE),
				  SPLICE_F_NONBLOCK)
			 : 0;

	if (n <= 0)
		return n < 0 && errno == ECONNRESET ? STEP_BROKEN : STEP_ON;
	pipe->held = (size_t)n;
	relay->pipe = pipe;
	relay->left -= (uint64_t)n;
	return STEP_BULK;
}

static enum relay_step empty_pipe(struct relay *relay, int sink)
{
	struct lent_pipe *pipe = relay->pipe;
	ssize_t n = splice(pipe->ends[0], NULL, sink, NULL, pipe->held, SPLICE_F_NONBLOCK);

	if (n < 0)
		return after_failed_write(relay);
	pipe->held -= (size_t)n;
	if (pipe->held == 0)
		relay->pipe = NULL;
	return STEP_BULK;
}

static enum relay_step advance(struct relay *relay, int source, int sink, enum relay_step last)
{
	if (relay->first.size > 0)
		return send_first(relay, sink);
	if (relay->pipe)
		return empty_pipe(relay, sink);
	if (source < 0)
		return finish(relay, sink);
	if (relay->awaits_response)
		return take_response(relay, source);
	if (relay->left == 0 && relay->chunks != CHUNKS_NONE)
		return take_chunk_line(relay, source);
	return last == STEP_BULK ? fill_pipe(relay, source) : copy(relay, source, sink);
}

enum relay_result relay_pump(struct relay *relay, int source, int sink)
{
	enum relay_step step = relay->is_done ? STEP_STOP : STEP_ON;

	for (int i = 0; i < STEPS_PER_TURN && step < STEP_STOP; i++)
		step = advance(relay, source, sink, step);
	if (step == STEP_BROKEN)
		return RELAY_BROKEN;
	return step == STEP_STOP ? RELAY_WAITS : RELAY_BUSY;
}

void relay_cleanup(struct relay *relay)
{
	bytes_cleanup(&relay->first);
	if (!relay->pipe)
		return;
	fd_cleanup(&relay->pipe->ends[0]);
	fd_cleanup(&relay->pipe->ends[1]);
	*relay->pipe = (struct lent_pipe){0};
	relay->pipe = NULL;
}
