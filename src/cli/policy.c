/* ephemeral policy */
#include "cli/cli.h"

int verb_policy(struct invocation *call, struct error *err)
{
	return error_set(err, "this version has no verb '%s'", call->verb);
}
