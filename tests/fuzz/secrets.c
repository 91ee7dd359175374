/* A file of settings may be the agent's. What is taken out of it can always be put back. */
#include "config/secrets/secrets.h"

#include "config/hosts/urls.h"
#include "config/secrets/projects.h"
#include "fuzz.h"
#include "overlay/withheld.h"
#include "run/clean_text.h"

static void check_host(const char *key, const char *url, const struct host *host, void *unused)
{
	(void)url;
	(void)unused;
	assert(fuzz_is_printable(key) && fuzz_is_printable(host->name) && host->port);
}

static void check_way_back(const struct bytes *text, enum secret_syntax syntax)
{
	AUTO(secrets) struct secrets found = {0};
	AUTO(withheld) struct withheld withheld = {0};
	AUTO(bytes) struct bytes copy = {0};
	struct withheld_file *file = ARRAY_PUSH(&withheld);
	size_t end = 0;

	secrets_find(text, (struct secret_search){syntax, true}, &found);
	ARRAY_EACH(secret, &found) {
		assert(secret->start >= end && secret->start <= secret->end &&
		       secret->end <= text->size);
		end = secret->end;
	}
	bytes_add(&copy, text->data, text->size);
	clean_text_take_secrets(&found, file, &copy);
	withheld_put_back(file, &copy);
	assert(bytes_equal(&copy, text));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(bytes) struct bytes text = {0};
	AUTO(bytes) struct bytes own = {0};

	bytes_add(&text, data, size);
	for (enum secret_syntax syntax = SYNTAX_SHELL; syntax <= SYNTAX_ALL_SECRET; syntax++)
		check_way_back(&text, syntax);
	urls_find(text.data, check_host, NULL);
	projects_keep_own(&text, &(struct layout){.workspace = "/w"}, &own);
	assert(own.size <= size + 2);
	return 0;
}
