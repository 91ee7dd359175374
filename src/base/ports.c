#include "base/ports.h"

bool ports_contain(const struct ports *ports, uint16_t port)
{
	ARRAY_EACH(item, ports)
		if (*item == port)
			return true;
	return false;
}

void ports_add(struct ports *ports, uint16_t port)
{
	if (!ports_contain(ports, port))
		*ARRAY_PUSH(ports) = port;
}

void ports_cleanup(struct ports *ports)
{
	free(ports->items);
	*ports = (struct ports){0};
}

void port_pairs_cleanup(struct port_pairs *pairs)
{
	free(pairs->items);
	*pairs = (struct port_pairs){0};
}
