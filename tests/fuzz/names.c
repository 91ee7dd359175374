/* A script or a file of settings may hold anything. Each name that is found in it is a plain path.
 */
#include "policy/references/names.h"

#include "base/path.h"
#include "fuzz.h"
#include "overlay/servers.h"

static void check_names(const char *text)
{
	AUTO(strings) struct strings variables = {0};
	AUTO(strings) struct strings read = {0};
	AUTO(strings) struct strings secrets = {0};
	AUTO(names) struct names names = {0};
	const struct naming naming = {"/nowhere", "/nowhere/link", "/nowhere/a/file", &variables};

	names_in_shell(text, &naming, &names);
	names_in_settings(text, &naming, &names);
	names_in_markdown(text, &naming, &names);
	names_in_javascript(text, &naming, &names);
	names_in_python(text, &naming, &names);
	names_of_data(text, &naming, &names);
	names_of_variables(text, &read, &secrets);
	ARRAY_EACH(name, &names)
		assert(path_is_plain(name->path));
}

/* The agent writes this text. Whatever it holds, the user's file stays whole. */
static void check_servers(const struct bytes *text)
{
	struct servers_given given = {0};
	AUTO(bytes) struct bytes result = {0};

	bytes_add_text(&given.text, "{\"a\": 1, \"mcpServers\": {\"b\": {}}, \"projects\": {}}");
	servers_foresee(&(struct layout){.workspace = "/w"}, &given, text, &result);
	assert(servers_text_is_whole(&result));
	servers_given_cleanup(&given);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(bytes) struct bytes text = {0};

	bytes_add(&text, data, size);
	check_names(bytes_text(&text));
	check_servers(&text);
	return 0;
}
