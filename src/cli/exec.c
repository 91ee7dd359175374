/* ephemeral exec */
#include "cli/cli.h"

int verb_exec(struct invocation *call, struct error *err)
{
	return error_set(err, "this version has no verb '%s'", call->verb);
}
