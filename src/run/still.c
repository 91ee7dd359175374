#include "run/still.h"

#include <signal.h>

#include "sandbox/pause/pause.h"

enum {
	PASS_LIMIT = 4
};

/* Gives the result of the last pass. */
static int read_until(struct still_reader reader, enum mirror_result good_enough,
		      const struct strings *mapped, struct error *err)
{
	int result = MIRROR_TORN;

	for (int pass = 0; pass < PASS_LIMIT && result > (int)good_enough; pass++)
		result = reader.pass(reader.context, mapped, err);
	return result;
}

int still_read_loosely(struct still_reader reader, struct error *err)
{
	return read_until(reader, MIRROR_SAME, &(struct strings){0}, err) < 0 ? -1 : 0;
}

int still_read(struct still_reader reader, int *channel, struct error *err)
{
	AUTO(strings) struct strings mapped = {0};

	if (reader.pass(reader.context, &mapped, err) < 0)
		return -1;
	/* It would leave the sandbox stopped too. */
	signal(SIGTSTP, SIG_IGN);

	int is_paused = pause_begin(*channel, &mapped, err);

	if (is_paused <= 0)
		return is_paused;

	int result = read_until(reader, MIRROR_UPDATED, &mapped, err);

	if (!pause_end(channel))
		return 0;
	if (result == MIRROR_TORN)
		return error_set(err, "its files go on changing; is a debugger at work in it?");
	return result < 0 ? -1 : 1;
}
