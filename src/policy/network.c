#include "policy/network.h"

#include <strings.h>

int network_check(const char *key, const char *value, struct error *err)
{
	if (text_equal(key, "allow-host") || text_equal(key, "host-port") ||
	    text_equal(key, "publish") ||
	    (text_equal(key, "net") && strcasecmp(value, "host") && strcasecmp(value, "none")))
		return error_set(err, "needs a proxy, which this version does not have");
	return 0;
}

int network_choose(struct network *network, const struct selection *selection,
		   const struct strings *earlier, struct strings *remembered, struct error *err)
{
	bool is_host = strcasecmp(selection_value(selection, earlier, "net", "host"), "host") == 0;

	(void)err;
	network->mode = is_host ? NETWORK_HOST : NETWORK_NONE;
	strings_add(remembered, is_host ? "net=host" : "net=none");
	return 0;
}

void network_cleanup(struct network *network)
{
	*network = (struct network){0};
}
