/*
 * A connection is opened only if its client speaks HTTP/1, and asks for a secret's host where it
 * speaks TLS. Any other passes as it is, with its placeholders. No request is read before the
 * server has proved its name.
 */
#include "net/tls/job.h"

#include <semaphore.h>
#include <string.h>

#include "base/fd.h"
#include "net/http.h"
#include "net/threads.h"
#include "net/tls/hello.h"
#include "net/tls/replies.h"
#include "net/tls/requests.h"
#include "net/tls/stream.h"

enum {
	BUFFER_SIZE = 256 << 10
};

struct carrier {
	const struct contexts *contexts;
	struct exchange exchange;
	struct stream client, server;
	int channel;
	bool is_opened;
	char greeting[JOB_GREETING_LIMIT];
	sem_t replies_done;
};

static void report(const struct carrier *carrier, const char *problem)
{
	fd_send(carrier->channel, problem, strlen(problem), NULL, 0);
}

static bool send_to(void *stream, const char *data, size_t size)
{
	return stream_write(stream, data, size);
}

static void refuse(struct carrier *carrier, const char *status, const char *problem)
{
	AUTO(bytes) struct bytes reply = {0};

	report(carrier, problem);
	http_add_refusal(&reply, status, problem);
	if (stream_write(&carrier->client, reply.data, reply.size))
		stream_finish(&carrier->client);
}

/* To close with bytes unread would send a reset, which can overtake a reply. */
static void drain(struct stream *from, char *buffer)
{
	while (stream_read(from, buffer, BUFFER_SIZE) > 0)
		continue;
}

static void pass_end(struct carrier *carrier, struct stream *to, bool is_proper)
{
	if (is_proper) {
		stream_finish(to);
		return;
	}
	stream_break(&carrier->client);
	stream_break(&carrier->server);
}

static void carry_unopened(struct carrier *carrier, struct stream *from, struct stream *to)
{
	AUTO(mem) char *buffer = mem_resize(NULL, BUFFER_SIZE, 1);
	long size;

	do
		size = stream_read(from, buffer, BUFFER_SIZE);
	while (size > 0 && stream_write(to, buffer, (size_t)size));
	if (size <= 0)
		pass_end(carrier, to, size == 0);
}

static void carry_replies(struct carrier *carrier)
{
	AUTO(mem) char *buffer = mem_resize(NULL, BUFFER_SIZE, 1);
	struct outlet outlet = {.send = send_to, .context = &carrier->client};
	AUTO(replies) struct replies replies;
	bool is_sound = true;
	long size = 1;

	replies_begin(&replies, &carrier->exchange, &outlet);
	while (is_sound && size > 0 && replies.state != REPLIES_OVER) {
		size = stream_read(&carrier->server, buffer, BUFFER_SIZE);
		is_sound = size > 0 ? replies_feed(&replies, buffer, (size_t)size)
				    : replies_finish(&replies);
		if (!is_sound && size > 0 && replies.problem)
			report(carrier, replies.problem);
		is_sound &= outlet_flush(&outlet);
	}
	/* Many servers close without a word, which the client then finds as it would outside. */
	if (is_sound && size < 0 && carrier->client.ssl)
		shutdown(carrier->client.fd, SHUT_WR);
	else
		pass_end(carrier, &carrier->client, is_sound && size >= 0);
	bytes_cleanup(&outlet.pending);
}

/* Gives what the last read did: more than 0 if a request was refused, or the server has gone. */
static long feed_requests(struct carrier *carrier, struct requests *requests, char *buffer)
{
	const char *data = carrier->greeting;
	long size = (long)strlen(data);

	do {
		bool is_sound = requests_feed(requests, data, (size_t)size);

		if (!outlet_flush(requests->outlet))
			return size;
		if (!is_sound) {
			if (!requests->problem)
				requests->problem = text_copy("a request cannot be read as HTTP/1");
			return size;
		}
		data = buffer;
	} while ((size = stream_read(&carrier->client, buffer, BUFFER_SIZE)) > 0);
	return size;
}

static void carry_requests(struct carrier *carrier)
{
	AUTO(mem) char *buffer = mem_resize(NULL, BUFFER_SIZE, 1);
	struct outlet outlet = {.send = send_to, .context = &carrier->server};
	AUTO(requests) struct requests requests;

	requests_begin(&requests, &carrier->exchange, &outlet);

	long size = feed_requests(carrier, &requests, buffer);

	/* A refusal must not land in the middle of a reply. */
	if (requests.problem && carrier->exchange.asked == carrier->exchange.answered)
		refuse(carrier, "400 Bad Request", requests.problem);
	else if (requests.problem)
		report(carrier, requests.problem);
	pass_end(carrier, &carrier->server, size >= 0);
	if (size > 0)
		drain(&carrier->client, buffer);
	bytes_cleanup(&outlet.pending);
}

static void *carry_inward(void *context)
{
	struct carrier *carrier = context;

	if (carrier->is_opened)
		carry_replies(carrier);
	else
		carry_unopened(carrier, &carrier->server, &carrier->client);
	sem_post(&carrier->replies_done);
	return NULL;
}

static void carry(struct carrier *carrier)
{
	sem_init(&carrier->replies_done, 0, 0);
	if (!threads_start(carry_inward, carrier)) {
		report(carrier, "the TLS helper cannot start a thread");
		return;
	}
	if (carrier->is_opened)
		carry_requests(carrier);
	else
		carry_unopened(carrier, &carrier->client, &carrier->server);
	fd_send(carrier->channel, "", 1, NULL, 0);
	while (sem_wait(&carrier->replies_done) < 0)
		continue;
}

/* A client that wants an address sends no name. */
static void keep_secrets_for(struct proxied_secrets *secrets, const struct host *asked)
{
	size_t kept = 0;

	ARRAY_EACH(secret, secrets) {
		const struct host *host = &secret->to.host;
		bool is_asked =
			*asked->name ? text_equal(host->name, asked->name) : host->is_address;

		if (is_asked &&
		    (kept == 0 || text_equal(host->name, secrets->items[0].to.host.name)))
			secrets->items[kept++] = *secret;
	}
	secrets->count = kept;
}

static char *describe_failed_call(const SSL *ssl)
{
	long verdict = ssl ? SSL_get_verify_result(ssl) : X509_V_OK;

	if (verdict != X509_V_OK)
		return text_format("the server's certificate is refused: %s",
				   X509_verify_cert_error_string(verdict));
	return text_format("no TLS with the server: %s", library_reason());
}

/* The client's handshake is finished even for a server that failed, so that it can be told why. */
static bool open_tls(struct carrier *carrier)
{
	const struct host *host = &carrier->exchange.secrets.items[0].to.host;
	bool is_called =
		stream_shake_hands(&carrier->server, contexts_call(carrier->contexts, host));
	AUTO(mem) char *problem = is_called ? NULL : describe_failed_call(carrier->server.ssl);

	if (!stream_shake_hands(&carrier->client, contexts_answer_as(carrier->contexts, host))) {
		if (ERR_GET_REASON(ERR_peek_last_error()) >= SSL_AD_REASON_OFFSET)
			report(carrier, "a program inside does not trust the session's "
					"certificate; give it " TLS_AUTHORITY);
		return false;
	}
	if (problem) {
		AUTO(mem) char *buffer = mem_resize(NULL, BUFFER_SIZE, 1);

		if (stream_read(&carrier->client, buffer, BUFFER_SIZE) > 0)
			refuse(carrier, "502 Bad Gateway", problem);
		else
			report(carrier, problem);
		drain(&carrier->client, buffer);
	}
	return is_called;
}

/* Gives whether there is anything to carry. */
static bool open_if_meant(struct carrier *carrier)
{
	struct proxied_secrets *secrets = &carrier->exchange.secrets;
	struct hello hello = {.kind = HELLO_PLAIN};

	if (!*carrier->greeting)
		hello = hello_peek(carrier->contexts, &secrets->items[0].to.host,
				   carrier->client.fd, carrier->server.fd);
	if (hello.kind == HELLO_TLS)
		keep_secrets_for(secrets, &hello.host);
	carrier->is_opened = hello.kind != HELLO_OTHER && secrets->count > 0;
	carrier->exchange.has_tls = carrier->is_opened && hello.kind == HELLO_TLS;
	return !carrier->exchange.has_tls || open_tls(carrier);
}

static void end(struct carrier *carrier)
{
	stream_cleanup(&carrier->client);
	stream_cleanup(&carrier->server);
	fd_cleanup(&carrier->channel);
	free(carrier->exchange.secrets.items);
	free(carrier);
}

static void *work(void *context)
{
	struct carrier *carrier = context;
	long size =
		fd_receive(carrier->channel, carrier->greeting, JOB_GREETING_LIMIT - 1, NULL, 0);

	if (size > 0 && carrier->exchange.secrets.count > 0 && open_if_meant(carrier))
		carry(carrier);
	end(carrier);
	return NULL;
}

void tls_job_start(const struct proxied_secrets *secrets, const struct contexts *contexts,
		   const struct tls_job *job, const int fds[JOB_FD_COUNT])
{
	struct carrier *carrier = mem_zeroed(1, sizeof(*carrier));

	carrier->contexts = contexts;
	carrier->client = (struct stream){.fd = fds[JOB_CLIENT], .lock = PTHREAD_MUTEX_INITIALIZER};
	carrier->server = (struct stream){.fd = fds[JOB_SERVER], .lock = PTHREAD_MUTEX_INITIALIZER};
	carrier->channel = fds[JOB_CHANNEL];
	for (size_t i = 0; i < secrets->count; i++)
		if (job->leads_to[i])
			*ARRAY_PUSH(&carrier->exchange.secrets) = secrets->items[i];
	if (threads_start(work, carrier))
		return;
	report(carrier, "the TLS helper cannot start a thread");
	end(carrier);
}
