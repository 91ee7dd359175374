/* ephemeral import */
#include "cli/cli.h"

int verb_import(struct invocation *call, struct error *err)
{
	return error_set(err, "this version has no verb '%s'", call->verb);
}
