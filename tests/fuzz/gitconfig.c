/* Git's config may be the agent's. No value that is read from it is longer than the file. */
#include "config/gitconfig.h"

#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(strings) struct strings values = {0};

	fuzz_write("gitconfig", data, size);
	gitconfig_values("gitconfig", "includeIf", "path", &values);
	gitconfig_values("gitconfig", "core", "excludesFile", &values);
	ARRAY_EACH(value, &values)
		assert(strlen(*value) < size);
	return 0;
}
