#include "cli/network.h"

int network_start(struct beside *beside, const struct launch *launch, int alive, struct error *err)
{
	(void)beside, (void)launch, (void)alive, (void)err;
	return 0;
}
