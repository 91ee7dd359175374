#include "net/inside.h"

#include <pthread.h>
#include <semaphore.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include "base/fd.h"
#include "base/mem.h"

enum inside_wish {
	WISH_SOCKET,
	WISH_START,
	WISH_FAIL
};

struct inside_request {
	enum inside_wish wish;
	int domain, type, protocol;
	struct error err; /* sent only with WISH_FAIL */
};

#define BRIEF_SIZE offsetof(struct inside_request, err)

/* Each process has one end. */
static int channel_end = -1;

/* In init: how the proxy's set-up went. */
static struct {
	sem_t is_known;
	bool is_ready;
	int alarm;
	struct error err;
} setup = {.alarm = -1};

static void send_socket(const struct inside_request *request)
{
	AUTO(fd)
	int fd = socket(request->domain, request->type | SOCK_NONBLOCK | SOCK_CLOEXEC,
			request->protocol);
	int code = errno;

	if (fd_send(channel_end, &code, sizeof(code), &fd, fd >= 0) < 0) {
		code = errno;
		fd_send(channel_end, &code, sizeof(code), NULL, 0);
	}
}

/* Only the proxy has the other end. */
static void *serve(void *unused)
{
	struct inside_request request;
	int alarm;

	while (fd_receive(channel_end, &request, sizeof(request), &alarm, 1) >= (long)BRIEF_SIZE) {
		if (request.wish == WISH_FAIL) {
			setup.err = request.err;
			break;
		}
		if (request.wish == WISH_SOCKET) {
			send_socket(&request);
			continue;
		}
		setup.is_ready = true;
		setup.alarm = alarm;
		sem_post(&setup.is_known);
	}
	sem_post(&setup.is_known);
	return unused;
}

int inside_begin(int channel, struct error *err)
{
	pthread_t thread;

	channel_end = channel;
	(void)error_set(&setup.err, "the proxy ended before the sandbox had a network");
	if (sem_init(&setup.is_known, 0, 0) < 0 ||
	    (errno = pthread_create(&thread, NULL, serve, NULL)) != 0)
		return error_errno(err, "cannot start the proxy");
	return 0;
}

int inside_await_proxy(int channel, const void *context, struct error *err)
{
	(void)channel;
	(void)context;
	while (sem_wait(&setup.is_known) < 0 && errno == EINTR)
		continue;
	if (setup.is_ready)
		return 0;
	*err = setup.err;
	return -1;
}

void inside_raise_alarm(bool is_deaf)
{
	if (setup.alarm >= 0)
		eventfd_write(setup.alarm, is_deaf ? ALARM_IS_DEAF : 1);
}

static void report_exhaustion(void)
{
	inside_report_failure(&(struct error){
		.status = STATUS_FAILED, .code = ENOMEM, .message = "the proxy is out of memory"});
}

void inside_attach(int channel)
{
	channel_end = channel;
	mem_on_exhaustion(report_exhaustion);
}

int inside_socket(int domain, int type, int protocol)
{
	static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
	struct inside_request request = {
		.wish = WISH_SOCKET, .domain = domain, .type = type, .protocol = protocol};
	int fd = -1, code = ECONNREFUSED;

	pthread_mutex_lock(&turn);
	if (fd_send(channel_end, &request, BRIEF_SIZE, NULL, 0) == 0)
		fd_receive(channel_end, &code, sizeof(code), &fd, 1);
	pthread_mutex_unlock(&turn);
	errno = code ? code : EMFILE;
	return fd;
}

int inside_stream_socket(int family)
{
	return inside_socket(family, SOCK_STREAM, 0);
}

void inside_report_ready(int alarm)
{
	fd_send(channel_end, &(struct inside_request){.wish = WISH_START}, BRIEF_SIZE, &alarm,
		alarm >= 0);
}

void inside_report_failure(const struct error *err)
{
	struct inside_request request = {.wish = WISH_FAIL, .err = *err};

	fd_send(channel_end, &request, sizeof(request), NULL, 0);
}
