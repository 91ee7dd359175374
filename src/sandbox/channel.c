#include "sandbox/channel.h"

#include <string.h>

#include "base/fd.h"

void channel_send(int channel, enum message_kind kind, int value, int fd)
{
	struct message message = {.kind = kind, .value = value};

	fd_send(channel, &message, offsetof(struct message, err), &fd, fd >= 0);
}

void channel_send_error(int channel, const struct error *err)
{
	struct message message = {.kind = MESSAGE_FAILED, .err = *err};

	fd_send(channel, &message, sizeof(message), NULL, 0);
}

void channel_send_path(int channel, enum message_kind kind, int value, const char *path)
{
	struct message message = {.kind = kind, .value = value};
	size_t size = strlen(path) + 1;

	if (size > sizeof(message.path))
		return;
	memcpy(message.path, path, size);
	fd_send(channel, &message, offsetof(struct message, path) + size, NULL, 0);
}

bool channel_receive(int channel, struct message *message, int *fd)
{
	long size;

	/* A peer that left with unread messages causes one ECONNRESET, ahead of its last words. */
	do
		size = fd_receive(channel, message, sizeof(*message), fd, fd != NULL);
	while (size < 0 && errno == ECONNRESET);
	return size > 0;
}
