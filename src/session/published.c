#include "session/published.h"

#include <stdio.h>
#include <unistd.h>

#include "base/failure.h"

#define FILE_NAME "published"
#define NEXT_NAME "published.next"
#define HEADING "ephemeral published 1"

enum {
	PUBLISHED_SIZE_LIMIT = 1 << 20
};

void published_save(const struct session *session, const struct port_pairs *pairs)
{
	AUTO(bytes) struct bytes text = {0};

	bytes_add_text(&text, HEADING "\n");
	ARRAY_EACH(pair, pairs)
		bytes_printf(&text, "%u %u\n", pair->port, pair->host_port);
	if (pairs->count > 0 &&
	    fs_create(session->fd, NEXT_NAME, text.data, text.size, 0600) == 0 &&
	    renameat(session->fd, NEXT_NAME, session->fd, FILE_NAME) == 0)
		return;
	unlinkat(session->fd, NEXT_NAME, 0);
	unlinkat(session->fd, FILE_NAME, 0);
}

static int compare_pairs(const void *a, const void *b)
{
	return ((const struct port_pair *)a)->port - ((const struct port_pair *)b)->port;
}

void published_read(const struct session *session, struct port_pairs *pairs)
{
	AUTO(bytes) struct bytes text = {0};
	size_t at = 0;

	session = session_lasting(session);
	if (session->state != SESSION_RUNNING ||
	    !could_read(fs_read(session->fd, FILE_NAME, PUBLISHED_SIZE_LIMIT, &text),
			"the published ports") ||
	    !text_equal(bytes_next(&text, &at, '\n'), HEADING))
		return;
	for (char *line; (line = bytes_next(&text, &at, '\n'));) {
		struct port_pair *pair = ARRAY_PUSH(pairs);

		pair->port = (uint16_t)strtoul(line, &line, 10);
		pair->host_port = (uint16_t)strtoul(line, NULL, 10);
	}
	mem_sort(pairs->items, pairs->count, sizeof(*pairs->items), compare_pairs);
}
