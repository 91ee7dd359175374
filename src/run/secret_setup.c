/*
 * Init is a copy of this process. So the key that the TLS helper answers with is never read here:
 * it goes from one run of that program to the next in a file in memory.
 */
#include "run/secret_setup.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/environment.h"
#include "base/fd.h"
#include "base/fs/fs.h"
#include "base/path.h"
#include "base/process.h"
#include "run/dispatch.h"
#include "session/system/system.h"

#define BUNDLE TLS_INSIDE "/bundle.pem"
/* From here update-ca-certificates takes it into the bundle that it makes. */
#define LOCAL_AUTHORITY "/usr/local/share/ca-certificates/ephemeral.crt"

enum {
	CERTIFICATES_LIMIT = 16 << 20,
	ARGUMENTS_LIMIT = 1 << 30
};

static const char *const system_bundles[] = {"/etc/ssl/certs/ca-certificates.crt",
					     "/etc/pki/tls/certs/ca-bundle.crt",
					     "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"};

/*
 * Each names a file of certificates, in place of the system's or beside those. The last three would
 * overrule the user's other settings, and so are not set anew.
 */
static const struct trust_variable {
	const char *name;
	const char *otherwise; /* its value where the user has not set it; or NULL */
} variables[] = {
	{"SSL_CERT_FILE", BUNDLE},
	{"REQUESTS_CA_BUNDLE", BUNDLE},
	{"NODE_EXTRA_CA_CERTS", TLS_AUTHORITY},
	{"CODEX_CA_CERTIFICATE", NULL},
	{"CURL_CA_BUNDLE", NULL},
	{"GIT_SSL_CAINFO", NULL},
};

static void list_hosts(const struct proxied_secrets *secrets, struct strings *words)
{
	ARRAY_EACH(secret, secrets) {
		AUTO(mem) char *host = host_format(&secret->to.host);

		if (secret->to.host.port && !strings_contain(words, host))
			strings_add(words, host);
	}
}

static int make_authority(struct tls_helper *tls, const struct strings *hosts,
			  struct bytes *certificate, struct error *err)
{
	AUTO(strings) struct strings argv = {0};
	AUTO(fd) int output = fd_from_memory("", 0);

	tls->program = dispatch_helper_path(TLS_PROGRAM);
	tls->identity = fd_from_memory("", 0);
	if (output < 0 || tls->identity < 0)
		return error_errno(err, "cannot make the session's certificate");
	strings_add_all(&argv, (const char *const[]){tls->program, TLS_MAKE_AUTHORITY, NULL});
	strings_add_all(&argv, (const char *const *)hosts->items);

	const struct process process = {.argv = (const char *const *)argv.items,
					.fds = {tls->identity, output, output}};
	pid_t pid = process_start(&process, err);

	if (pid < 0)
		return error_hint(err, "it is a part of ephemeral: install that again");

	int status = process_wait(pid);

	if (lseek(output, 0, SEEK_SET) < 0 ||
	    fd_read_all(output, CERTIFICATES_LIMIT, certificate) < 0)
		return error_errno(err, "cannot read the session's certificate");
	if (status != 0)
		return error_set(err, "%s failed with status %d: %.*s", tls->program, status,
				 (int)strcspn(bytes_text(certificate), "\n"),
				 bytes_text(certificate));
	return 0;
}

static void keep_certificates(const char *text, struct bytes *out)
{
	for (const char *start; (start = strstr(text, "-----BEGIN "));) {
		const char *last_line = strstr(start, "-----END ");

		if (!last_line)
			return;
		text = strchrnul(last_line, '\n');
		if (text_after(start, "-----BEGIN CERTIFICATE-") ||
		    text_after(start, "-----BEGIN TRUSTED CERTIFICATE-"))
			bytes_printf(out, "%.*s\n", (int)(text - start), start);
	}
}

/* Gives 0 if there is no such file, which programs pass over or complain of by themselves. */
static int read_certificates(const char *path, struct bytes *out, struct error *err)
{
	AUTO(mem) char *real = fs_real_path(path);
	AUTO(bytes) struct bytes text = {0};

	if (fs_read(AT_FDCWD, real, CERTIFICATES_LIMIT, &text) < 0) {
		if (fs_is_fault(errno) || errno == EFBIG)
			return error_errno(err, "cannot read the certificates in %s", path);
		return 0;
	}
	keep_certificates(bytes_text(&text), out);
	return 1;
}

static void show(struct helpers *helpers, const char *path, bool is_ours,
		 const struct bytes *others, const struct bytes *authority)
{
	struct sandbox_file *file = ARRAY_PUSH(&helpers->files);

	strings_add(&helpers->paths, path);
	*file = (struct sandbox_file){.path = helpers->paths.items[helpers->paths.count - 1],
				      .is_added = is_ours,
				      .overrules = is_ours,
				      .is_editable = !is_ours};
	bytes_add_text(&file->content, bytes_text(others));
	bytes_add_text(&file->content, bytes_text(authority));
}

/* A bundle that sudo has made anew hides ours. The authorities of earlier runs have no key any
 * more. */
static int add_to_sessions_own(const struct session *session, const char *path,
			       const struct bytes *authority, struct error *err)
{
	AUTO(mem) char *own = text_format(SYSTEM_UPPER "%s", path);
	AUTO(fd) int file = fs_open(session->fd, own, O_WRONLY | O_APPEND | O_NONBLOCK);
	struct entry entry;

	if (file < 0 && !fs_is_fault(errno))
		return 0;
	if (file < 0 || fs_stat(file, "", &entry) < 0 ||
	    (S_ISREG(entry.mode) && fd_append_whole(file, authority->data, authority->size) < 0))
		return error_errno(err, "cannot add to %s in session %s", path, session->name);
	return 0;
}

/* The system's own bundle is covered too, for the programs that heed no variable. */
static int trust_with_system(struct tls_helper *tls, struct helpers *helpers,
			     const struct launch *launch, const struct bytes *authority,
			     struct error *err)
{
	for (size_t i = 0; i < LENGTH(system_bundles); i++) {
		AUTO(mem) char *real = fs_real_path(system_bundles[i]);
		int found = read_certificates(real, &tls->trusted, err);

		if (found < 0)
			return -1;
		if (found == 0)
			continue;
		show(helpers, real, false, &tls->trusted, authority);
		if (!launch->policy->has_sudo)
			return 0;
		show(helpers, LOCAL_AUTHORITY, false, &(struct bytes){0}, authority);
		return add_to_sessions_own(launch->session, real, authority, err);
	}
	return 0;
}

/*
 * Only the certificates of the file go on, since it may hold a key too. An env file of the
 * workspace's may be a session's work, so a file that only it names is not read.
 */
static int trust_by_variable(struct tls_helper *tls, struct helpers *helpers,
			     const struct policy *policy, const struct trust_variable *variable,
			     const struct bytes *authority, struct error *err)
{
	const char *given = environment_get(&policy->steering, variable->name);
	AUTO(mem) char *file = given && *given ? path_absolute(policy->cwd, given) : NULL;
	AUTO(mem) char *inside = text_format(TLS_INSIDE "/%s.pem", variable->name);
	AUTO(bytes) struct bytes users = {0};
	int found = file ? read_certificates(file, &users, err) : 0;

	if (found == 0 && variable->otherwise && !environment_get(&policy->env, variable->name))
		environment_set(&helpers->env, variable->name, variable->otherwise);
	if (found <= 0)
		return found;
	if (!strstr(bytes_text(&tls->trusted), bytes_text(&users)))
		bytes_add_text(&tls->trusted, bytes_text(&users));
	show(helpers, inside, true, &users, authority);
	environment_set(&helpers->env, variable->name, inside);
	return 0;
}

/* By host, so that the user's own setting holds for all others. */
static void trust_in_git(struct helpers *helpers, const struct policy *policy,
			 const struct strings *hosts)
{
	const char *count = environment_get(&policy->env, "GIT_CONFIG_COUNT");

	environment_set(&helpers->env, "GIT_CONFIG_COUNT", count ? count : "0");
	ARRAY_EACH(host, hosts) {
		AUTO(mem) char *key = text_format("http.https://%s.sslCAInfo", *host);

		environment_set_in_git(&helpers->env, key, BUNDLE);
	}
}

static void list_trusted_dirs(const struct policy *policy, struct strings *dirs)
{
	AUTO(mem)
	char *list = text_copy_optional(environment_get(&policy->steering, "SSL_CERT_DIR"));

	for (char *rest = list, *dir; (dir = strsep(&rest, ":"));)
		if (*dir)
			strings_take(dirs, path_absolute(policy->cwd, dir));
}

int secret_setup_prepare(struct tls_helper *tls, struct helpers *helpers,
			 const struct launch *launch, struct error *err)
{
	const struct policy *policy = launch->policy;
	AUTO(strings) struct strings hosts = {0};
	AUTO(bytes) struct bytes authority = {0};

	tls->secrets = &policy->proxied;
	list_hosts(&policy->proxied, &hosts);
	if (hosts.count == 0)
		return 0;
	if (make_authority(tls, &hosts, &authority, err) < 0 ||
	    trust_with_system(tls, helpers, launch, &authority, err) < 0)
		return -1;
	for (size_t i = 0; i < LENGTH(variables); i++)
		if (trust_by_variable(tls, helpers, policy, &variables[i], &authority, err) < 0)
			return -1;
	show(helpers, BUNDLE, true, &tls->trusted, &authority);
	show(helpers, TLS_AUTHORITY, true, &(struct bytes){0}, &authority);
	trust_in_git(helpers, policy, &hosts);
	list_trusted_dirs(policy, &tls->trusted_dirs);
	return 0;
}

/* The arguments lie one after the other, from the program's name on. */
static int conceal_in_arguments(int unused, const void *secrets, struct error *err)
{
	AUTO(fd) int file = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
	AUTO(bytes) struct bytes arguments = {0};

	(void)unused;
	if (file < 0 || fd_read_all(file, ARGUMENTS_LIMIT, &arguments) < 0)
		return error_errno(err,
				   "cannot take the secrets out of the sandbox's first process");
	proxied_conceal(secrets, program_invocation_name, arguments.size);
	return 0;
}

void secret_setup_clean_init(struct helpers *helpers, const struct policy *policy)
{
	if (policy->proxied.count > 0)
		helpers->services[helpers->service_count++] = (struct sandbox_service){
			.fd = -1, .start = conceal_in_arguments, .context = &policy->proxied};
}
