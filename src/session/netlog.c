/*
 * A command can make connections without end, so the log has two limits. Past the first it takes
 * only one line for each outcome and target. Past the second it takes only hosts that were reached,
 * so that a flood of denials cannot hide one.
 */
#include "session/netlog.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/failure.h"
#include "base/fs/fs.h"
#include "base/hash.h"

#define LOG_NAME "connections"
#define LOG_HEADER "ephemeral connections 1\n"

enum {
	REPEATS_LIMIT = 2 << 20,
	FAILURES_LIMIT = 3 << 20,
	SIZE_LIMIT = 6 << 20,
	SEEN_SLOTS = 1 << 15,
};

const char *const outcome_names[OUTCOME_COUNT] = {[OUTCOME_DENIED] = "denied",
						  [OUTCOME_FAILED] = "failed",
						  [OUTCOME_REACHED] = "reached",
						  [OUTCOME_ACCEPTED] = "accepted"};

/* After a power cut, the last line may lack its end. */
static int start_line(int fd)
{
	off_t size = lseek(fd, 0, SEEK_END);
	char last;

	if (size == 0)
		return fd_append_whole(fd, LOG_HEADER, strlen(LOG_HEADER));
	if (size < 0 || pread(fd, &last, 1, size - 1) != 1)
		return -1;
	return last == '\n' ? 0 : fd_append_whole(fd, "\n", 1);
}

int netlog_open(const struct session *session, struct error *err)
{
	AUTO(fd)
	int fd = openat(session->fd, LOG_NAME, O_RDWR | O_APPEND | O_CREAT | O_NOFOLLOW | O_CLOEXEC,
			0600);

	if (fd < 0 || start_line(fd) < 0)
		return error_errno(err, "cannot write %s/" LOG_NAME, session->path);
	return fd_take(&fd);
}

/* The table is emptied when it is half full, which costs no more than some repeated lines. */
static bool is_news(struct connection_log *log, const struct contact *contact)
{
	struct hash hash = hash_begin();
	uint64_t sum[HASH_SIZE / sizeof(uint64_t)];

	hash_add(&hash, &contact->outcome, sizeof(contact->outcome));
	hash_add(&hash, contact->target, strlen(contact->target));
	hash_end(&hash, (uint8_t *)sum);
	if (!log->seen || log->seen_count >= SEEN_SLOTS / 2) {
		free(log->seen);
		log->seen = mem_zeroed(SEEN_SLOTS, sizeof(*log->seen));
		log->seen_count = 0;
	}

	size_t slot = sum[1] % SEEN_SLOTS;

	for (; log->seen[slot]; slot = (slot + 1) % SEEN_SLOTS)
		if (log->seen[slot] == sum[0])
			return false;
	log->seen[slot] = sum[0];
	log->seen_count++;
	return true;
}

static const char *or_dash(const char *text)
{
	return text && *text ? text : "-";
}

void netlog_note(struct connection_log *log, const struct contact *contact)
{
	off_t size = lseek(log->fd, 0, SEEK_END);

	if (size >= (contact->outcome == OUTCOME_REACHED ? SIZE_LIMIT : FAILURES_LIMIT) ||
	    (size >= REPEATS_LIMIT && !is_news(log, contact)))
		return;

	AUTO(mem)
	char *line = text_format("%" PRId64 " %s %s %s %s %s\n", clock_now() / SECOND,
				 outcome_names[contact->outcome], contact->target,
				 or_dash(contact->address), or_dash(contact->remedy),
				 or_dash(contact->reason));

	/* A full disk must not cut the command's connections. */
	best_effort(fd_append_whole(log->fd, line, strlen(line)));
}

static const char *next_field(char **rest, const char *separator)
{
	const char *field = strsep(rest, separator);

	return text_equal(field, "-") ? "" : field;
}

static bool parse_line(char *line, struct contact *contact)
{
	for (const char *at = line; *at; at++)
		if (*at < ' ' || *at > '~')
			return false;

	const char *time = next_field(&line, " "), *outcome = next_field(&line, " ");

	*contact = (struct contact){.count = 1};
	contact->target = next_field(&line, " ");
	contact->address = next_field(&line, " ");
	contact->remedy = next_field(&line, " ");
	contact->reason = next_field(&line, "");
	while (contact->outcome < OUTCOME_COUNT &&
	       !text_equal(outcome_names[contact->outcome], outcome))
		contact->outcome++;
	contact->first = contact->last = strtoull(time, NULL, 10);
	return contact->reason && contact->outcome < OUTCOME_COUNT && strchr(contact->target, ':');
}

static int compare_keys(const void *left, const void *right)
{
	const struct contact *a = left, *b = right;

	return a->outcome != b->outcome ? (int)a->outcome - (int)b->outcome
					: strcmp(a->target, b->target);
}

/* The texts lie in the order of the log. */
static int compare_contacts(const void *left, const void *right)
{
	const struct contact *a = left, *b = right;
	int order = compare_keys(a, b);

	return order ? order : (a->target > b->target) - (a->target < b->target);
}

static void merge_repeats(struct contacts *contacts)
{
	size_t kept = 0;

	mem_sort(contacts->items, contacts->count, sizeof(*contacts->items), compare_contacts);
	ARRAY_EACH(contact, contacts) {
		if (kept > 0 && compare_keys(&contacts->items[kept - 1], contact) == 0) {
			kept--;
			contact->count += contacts->items[kept].count;
			contact->first = contacts->items[kept].first;
		}
		contacts->items[kept++] = *contact;
	}
	contacts->count = kept;
}

void netlog_parse(struct contacts *contacts)
{
	struct bytes *text = &contacts->text;
	struct contact contact;

	if (!text_after(bytes_text(text), LOG_HEADER)) {
		contacts->is_incomplete |= text->size > 0;
		return;
	}
	contacts->is_incomplete |= text->size >= REPEATS_LIMIT;
	/* A last line without its end is still being written. */
	for (char *line = text->data + strlen(LOG_HEADER), *end;
	     (end = memchr(line, '\n', (size_t)(text->data + text->size - line))); line = end + 1) {
		*end = '\0';
		if (parse_line(line, &contact))
			*ARRAY_PUSH(contacts) = contact;
		else
			contacts->is_incomplete = true;
	}
	merge_repeats(contacts);
}

void netlog_read(const struct session *session, struct contacts *contacts)
{
	contacts->is_public = session_has_network(session, "public");
	if (fs_read(session_lasting(session)->fd, LOG_NAME, 2 * (size_t)SIZE_LIMIT,
		    &contacts->text) < 0 &&
	    errno != ENOENT) {
		contacts->is_incomplete = true;
		if (errno != EFBIG)
			failure_note_read("the log of connections");
	}
	netlog_parse(contacts);
}

const struct contact *netlog_find(const struct contacts *contacts, enum outcome outcome,
				  const char *target)
{
	const struct contact key = {.outcome = outcome, .target = target};

	return contacts->count
		       ? bsearch(&key, contacts->items, contacts->count, sizeof(key), compare_keys)
		       : NULL;
}

void contacts_cleanup(struct contacts *contacts)
{
	free(contacts->items);
	bytes_cleanup(&contacts->text);
	*contacts = (struct contacts){0};
}
