#include "cli/ssh/stanza.h"

#include <ctype.h>
#include <pwd.h>
#include <string.h>
#include <unistd.h>

#include "base/path.h"
#include "cli/ssh/keys.h"
#include "run/dispatch.h"

/* A "Host *" further down must not add what these keep out. */
static const char fixed_lines[] = "    HostKeyAlias " KEYS_HOST_ALIAS "\n"
				  "    StrictHostKeyChecking yes\n"
				  "    UpdateHostKeys no\n"
				  "    PreferredAuthentications publickey\n"
				  "    IdentitiesOnly yes\n"
				  "    IdentityAgent none\n"
				  "    ForwardAgent no\n"
				  "    ForwardX11 no\n"
				  "    ControlPath none\n";

/* Ssh has no way to write a newline, and takes "${" for a variable however it is quoted. */
static int check_text(const char *text, struct error *err)
{
	bool fits = !strstr(text, "${");

	for (const char *at = text; *at; at++)
		fits &= !iscntrl((unsigned char)*at);
	return fits ? 0
		    : error_set(err,
				"ssh's config cannot hold a control character or \"${\", as in %s",
				text);
}

static void add_value(struct bytes *out, const char *key, const char *value, bool takes_tokens)
{
	bytes_printf(out, "    %s \"", key);
	for (; *value; value++) {
		if (*value == '"' || *value == '\\')
			bytes_add_text(out, "\\");
		if (*value == '%' && takes_tokens)
			bytes_add_text(out, "%");
		bytes_add(out, value, 1);
	}
	bytes_add_text(out, "\"\n");
}

/* Ssh checks the line's quotes, and the user's shell runs it. All agree on what a backslash does.
 */
static void add_word(struct bytes *out, const char *word)
{
	bytes_add_text(out, " ");
	for (; *word; word++) {
		bool is_plain = !isascii(*word) || isalnum(*word) || strchr("/._-%", *word);

		if (!is_plain)
			bytes_add_text(out, "\\");
		if (*word == '%')
			bytes_add_text(out, "%");
		bytes_add(out, word, 1);
	}
}

int stanza_write(const struct session *session, struct bytes *out, struct error *err)
{
	const char *state_dir = session->store->path;
	const struct passwd *account = getpwuid(geteuid());
	const char *user = account ? account->pw_name : "user";
	AUTO(mem) char *program = dispatch_launcher_path();
	AUTO(mem) char *identity = path_join(state_dir, KEYS_CLIENT);
	AUTO(mem) char *known_hosts = path_join(state_dir, KEYS_KNOWN_HOSTS);
	const char *command[] = {program,     "ssh-config",  session->name,
				 "--connect", "--state-dir", state_dir};

	if (check_text(program, err) < 0 || check_text(state_dir, err) < 0 ||
	    check_text(user, err) < 0)
		return -1;
	bytes_printf(out, "Host ephemeral-%s\n    ProxyCommand", session->name);
	for (size_t i = 0; i < LENGTH(command); i++)
		add_word(out, command[i]);
	bytes_add_text(out, "\n");
	add_value(out, "User", user, false);
	add_value(out, "IdentityFile", identity, true);
	add_value(out, "UserKnownHostsFile", known_hosts, true);
	bytes_add_text(out, fixed_lines);
	return 0;
}
