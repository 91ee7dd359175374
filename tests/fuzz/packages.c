/* Whatever a session leaves as dpkg's status, a package's word is one argument, and no option. */
#include "session/system/packages.h"

#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(packages) struct packages packages = {0};

	bytes_add(&packages.text, data, size);
	packages_parse(&packages);
	ARRAY_EACH(package, &packages) {
		AUTO(mem) char *word = package_word(package, packages_native_arch(&packages));

		assert(package->stanza + package->size <= packages.text.data + size);
		assert(packages_find(&packages, package->name, package->arch));
		assert(package_is_same(package, package));
		if (!word)
			continue;
		assert(!word[strspn(word, "abcdefghijklmnopqrstuvwxyz0123456789+-.:")]);
		assert(*word != '-' && !text_ends_with(word, "-"));
	}
	return 0;
}
