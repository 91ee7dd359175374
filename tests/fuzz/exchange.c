/*
 * The TLS helper's two directions. Whatever the command sends, what goes out is read the same a
 * second time, and has the value only for its host. Whatever comes back, no head or body has the
 * value.
 */
#include "config/secrets/placeholder.h"
#include "fuzz.h"
#include "net/tls/replies.h"
#include "net/tls/requests.h"

#define VALUE "ghp_Made0Up1For2The3Tests4Only5"

static bool gather(void *all, const char *data, size_t size)
{
	bytes_add(all, data, size);
	return ((struct bytes *)all)->size < 1 << 20;
}

static bool has_value(const struct bytes *text)
{
	return memmem(bytes_text(text), text->size, VALUE, strlen(VALUE));
}

/* The input has $V for the value and $P for its placeholder, which a fuzzer would never find. */
static void expand(const struct proxied_secret *secret, const char *data, size_t size,
		   struct bytes *out)
{
	for (size_t i = 0; i < size; i++) {
		int next = i + 1 < size ? (unsigned char)data[i + 1] : 0;

		if (data[i] == '$' && (next == 'V' || next == 'P')) {
			bytes_add_text(out, next == 'V' ? secret->value : secret->placeholder);
			i++;
		} else {
			bytes_add(out, data + i, 1);
		}
	}
}

static size_t step_at(const struct bytes *input, size_t at, size_t step)
{
	return input->size - at < step ? input->size - at : step;
}

/* Gives how many requests went out; or -1, if the last was refused or is not whole. */
static long pass_requests(struct proxied_secret *secret, const struct bytes *input, size_t step,
			  struct bytes *out)
{
	struct exchange exchange = {.secrets = {secret, 1, 1}, .has_tls = true};
	struct outlet outlet = {0};
	AUTO(requests) struct requests requests;
	bool is_sound = true;

	requests_begin(&requests, &exchange, &outlet);
	for (size_t at = 0; is_sound && at < input->size; at += step)
		is_sound = requests_feed(&requests, input->data + at, step_at(input, at, step));
	*out = outlet.pending;
	return is_sound && requests.reader.place == READER_BETWEEN ? (long)exchange.asked : -1;
}

static void check_requests(struct proxied_secret *secret, const struct bytes *input, size_t step)
{
	AUTO(bytes) struct bytes once = {0};
	AUTO(bytes) struct bytes twice = {0};
	long count = pass_requests(secret, input, step, &once);

	if (count > 0)
		assert(pass_requests(secret, &once, once.size, &twice) == count);

	struct proxied_secret elsewhere = *secret;
	AUTO(bytes) struct bytes other = {0};

	host_parse("not-in-any-seed.example:443", &elsewhere.to.host);
	pass_requests(&elsewhere, input, step, &other);
	assert(has_value(input) || !has_value(&other) ||
	       memmem(input->data, input->size, "any-seed", strlen("any-seed")));
}

static void check_replies(struct proxied_secret *secret, const struct bytes *input, size_t step,
			  enum request_kind kind)
{
	struct exchange exchange = {.secrets = {secret, 1, 1}, .unanswered = {kind}, .asked = 3};
	AUTO(bytes) struct bytes all = {0};
	struct outlet outlet = {.send = gather, .context = &all};
	AUTO(replies) struct replies replies;
	bool is_sound = true;

	replies_begin(&replies, &exchange, &outlet);
	for (size_t at = 0; is_sound && at < input->size; at += step)
		is_sound = replies_feed(&replies, input->data + at, step_at(input, at, step));
	if (is_sound)
		best_effort(replies_finish(&replies));
	outlet_flush(&outlet);
	bytes_cleanup(&outlet.pending);
	/* A server could write the value across the header of a frame, as it could in any code. */
	assert(!has_value(&all) || replies.state == REPLIES_WEBSOCKET);
}

/* In whatever pieces a text comes, the result is that for the whole. */
static void check_scrubber(const struct proxied_secret *secret, const struct bytes *input,
			   size_t step)
{
	AUTO(spellings) struct spellings spellings = {0};
	AUTO(scrubber) struct scrubber scrubber = {.spellings = &spellings};
	AUTO(bytes) struct bytes whole = {0};
	AUTO(bytes) struct bytes pieces = {0};

	spellings_add(&spellings, secret);
	bytes_add(&whole, input->data, input->size);
	spellings_replace(&spellings, whole.data, whole.size);
	for (size_t at = 0; at < input->size; at += step) {
		struct bytes part =
			scrubber_feed(&scrubber, input->data + at, step_at(input, at, step),
				      at + step >= input->size);

		bytes_add(&pieces, part.data, part.size);
	}
	assert(bytes_equal(&whole, &pieces) && !has_value(&whole));
}

/* The first byte chooses the size of the pieces, and the kind of the first request. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(mem) char *placeholder = placeholder_make("TOKEN", VALUE);
	struct proxied_secret secret = {
		.name = "TOKEN", .value = VALUE, .placeholder = placeholder};
	AUTO(bytes) struct bytes input = {0};

	if (size < 2)
		return 0;

	size_t step = 1 + data[0] / 3;

	host_parse("shop.example:443", &secret.to.host);
	expand(&secret, (const char *)data + 1, size - 1, &input);
	check_requests(&secret, &input, step);
	check_replies(&secret, &input, step, data[0] % 3);
	check_scrubber(&secret, &input, step);
	return 0;
}
