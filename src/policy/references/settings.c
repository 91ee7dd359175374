/* JSON and TOML are read alike: each string belongs to the latest key. */
#include <string.h>

#include "base/path.h"
#include "config/values.h"
#include "policy/references/names.h"

#define BARE_KEY "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"

#define COMMAND_KEYS                                                                               \
	"command|bash|notify|apiKeyHelper|headersHelper|otelHeadersHelper|awsAuthRefresh|"         \
	"awsCredentialExport"
#define ARGUMENT_KEYS "args|plugin"
#define INSTRUCTION_KEYS "instructions|model_instructions_file"

/* at is at the quote. Gives the place after the string. */
static const char *read_string(const char *at, struct bytes *value)
{
	char quote = *at++;

	for (; *at && *at != quote && *at != '\n'; at++) {
		bool is_escape = quote == '"' && *at == '\\' && at[1];

		at += is_escape;
		bytes_add(value, is_escape && *at == 'n' ? "\n" : at, 1);
	}
	return *at == quote ? at + 1 : at;
}

static void take_string(const char *key, const char *value, const struct naming *naming,
			struct names *names)
{
	const char *in_url = text_after(value, "file://");
	AUTO(mem) char *dir = path_parent(naming->path);

	if (value_is_among(key, COMMAND_KEYS)) {
		/* Some agents give it to a shell, and others take it as the program's name. */
		names_in_shell(value, naming, names);
		names_in_word(value, USE_ARGUMENT, naming, names);
	} else if (value_is_among(key, ARGUMENT_KEYS)) {
		names_in_word(in_url ? in_url : value, USE_ARGUMENT, naming, names);
	} else if (value_is_among(key, INSTRUCTION_KEYS)) {
		names_in_word(value, USE_READ, naming, names);
		names_add(names, dir, value, USE_READ);
	}
}

void names_in_settings(const char *text, const struct naming *naming, struct names *names)
{
	AUTO(mem) char *key = text_copy("");

	for (const char *at = text; *at;) {
		AUTO(bytes) struct bytes word = {0};
		bool is_string = *at == '"' || *at == '\'';
		size_t size = strspn(at, BARE_KEY);

		if (*at == '#' || text_after(at, "//")) {
			at += strcspn(at, "\n");
			continue;
		}
		if (!is_string && size == 0) {
			at++;
			continue;
		}
		bytes_add(&word, at, size);
		at = is_string ? read_string(at, &word) : at + size;
		at += strspn(at, " \t\r\n");
		if (*at == ':' || *at == '=') {
			free(key);
			key = text_copy(bytes_text(&word));
		} else if (is_string) {
			take_string(key, bytes_text(&word), naming, names);
		}
	}
}
