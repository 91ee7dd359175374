/* The setup is fields that each end with a NUL: PEM, directories, an empty field, and the secrets.
 */
#include "net/tls/protocol.h"

#include <string.h>

enum {
	FIELD_NAME,
	FIELD_VALUE,
	FIELD_PLACEHOLDER,
	FIELD_HOST,
	FIELD_PLAIN,
	FIELD_COUNT
};

void tls_setup_format(const struct proxied_secrets *secrets, const struct bytes *trusted,
		      const struct strings *trusted_dirs, struct bytes *out)
{
	bytes_add_field(out, bytes_text(trusted));
	ARRAY_EACH(dir, trusted_dirs)
		bytes_add_field(out, *dir);
	bytes_add_field(out, "");
	ARRAY_EACH(secret, secrets) {
		AUTO(mem) char *host = host_format(&secret->to.host);

		bytes_add_field(out, secret->name);
		bytes_add_field(out, secret->value);
		bytes_add_field(out, secret->placeholder);
		bytes_add_field(out, secret->to.host.port ? host : "");
		bytes_add_field(out, secret->to.allows_plain ? "plain" : "");
	}
}

static bool parse_secret(struct bytes *text, size_t *offset, struct proxied_secrets *secrets)
{
	const char *fields[FIELD_COUNT];
	struct secret_host to = {0};

	for (size_t i = 0; i < FIELD_COUNT; i++)
		if (!(fields[i] = bytes_next(text, offset, '\0')))
			return false;
	if (*fields[FIELD_HOST] && !host_parse(fields[FIELD_HOST], &to.host))
		return false;
	to.allows_plain = *fields[FIELD_PLAIN];
	*ARRAY_PUSH(secrets) = (struct proxied_secret){text_copy(fields[FIELD_NAME]),
						       text_copy(fields[FIELD_VALUE]),
						       text_copy(fields[FIELD_PLACEHOLDER]), to};
	return strlen(fields[FIELD_VALUE]) == strlen(fields[FIELD_PLACEHOLDER]);
}

bool tls_setup_parse(struct bytes *text, struct tls_setup *setup)
{
	size_t offset = 0;
	const char *field = bytes_next(text, &offset, '\0');

	if (!field)
		return false;
	bytes_add_text(&setup->trusted, field);
	while ((field = bytes_next(text, &offset, '\0')) && *field)
		strings_add(&setup->trusted_dirs, field);
	while (offset < text->size)
		if (!parse_secret(text, &offset, &setup->secrets))
			return false;
	return setup->secrets.count <= PROXIED_LIMIT;
}
