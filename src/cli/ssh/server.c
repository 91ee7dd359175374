#include "cli/ssh/server.h"

#include <unistd.h>

#include "base/programs.h"
#include "cli/ssh/keys.h"

#define DIR "/dev/shm/.ephemeral-ssh" /* private to the run */

/* Debian's, Fedora's, Arch's, SUSE's and a build's own. */
static const char *const sshd_places[] = {"/usr/sbin/sshd", "/usr/bin/sshd", "/usr/local/sbin/sshd",
					  NULL};
static const char *const sftp_places[] = {
	"/usr/lib/openssh/sftp-server",	  "/usr/libexec/openssh/sftp-server",
	"/usr/lib/ssh/sftp-server",	  "/usr/libexec/ssh/sftp-server",
	"/usr/local/libexec/sftp-server", NULL};

/*
 * Sshd clears the environment, so the run's is saved for the next script. Connections may start at
 * once, and so each file is put in place whole.
 */
static const char start_script[] =
	"set -e\n"
	"sshd=$1 authorized=$2 enter=$3 host_key=$EPHEMERAL_HOST_KEY\n"
	"export EPHEMERAL_SFTP=\"$4\" EPHEMERAL_START=\"$PWD\"\n"
	"shift 4\n"
	"unset EPHEMERAL_HOST_KEY PWD OLDPWD TERM\n"
	"if [ ! -x \"$sshd\" ]; then\n"
	"	echo \"the session does not show $sshd; resume it with --ro for that\" >&2\n"
	"	exit 127\n"
	"fi\n"
	"put() { (umask 077; cat >" DIR "/$$ && mv -f " DIR "/$$ " DIR "/$1) }\n"
	"mkdir -p " DIR "\n"
	"printf %s \"$host_key\" | put host\n"
	"printf %s \"$authorized\" | put authorized\n"
	"printf %s \"$enter\" | put enter\n"
	"export -p | put variables\n"
	"exec \"$sshd\" \"$@\"\n";

/* Editors expect a command and sftp to start in the home, but a terminal belongs in the project. */
static const char enter_script[] = ". " DIR "/variables\n"
				   "set -- \"$EPHEMERAL_SFTP\" \"$EPHEMERAL_START\" "
				   "${SSH_ORIGINAL_COMMAND:+\"$SSH_ORIGINAL_COMMAND\"}\n"
				   "unset EPHEMERAL_SFTP EPHEMERAL_START SSH_ORIGINAL_COMMAND\n"
				   "case ${3-} in\n"
				   "ephemeral-sftp | 'ephemeral-sftp ') exec \"$1\" ;;\n"
				   "?*) exec \"$SHELL\" -c \"$3\" ;;\n"
				   "esac\n"
				   "[ ! -t 0 ] || cd -- \"$2\"\n"
				   "exec \"$SHELL\"\n";

static const char *const sshd_options[] = {
	("HostKey=" DIR "/host"),
	("AuthorizedKeysFile=" DIR "/authorized"),
	("ForceCommand=exec /bin/sh " DIR "/enter"),
	"Subsystem=sftp ephemeral-sftp",
	"AuthenticationMethods=publickey",
	"StrictModes=no", /* root's directories appear as nobody's */
	"AllowAgentForwarding=no",
	"X11Forwarding=no",
	"AllowTcpForwarding=local",
	"AllowStreamLocalForwarding=local",
	"MaxSessions=200", /* Zed runs each terminal over one connection */
	"PermitUserRC=no",
	"PrintMotd=no",
	"PrintLastLog=no",
	"LogLevel=ERROR",
};

static char *find_program(const char *name, const char *const *places)
{
	char *path = programs_find(name);

	for (; !path && *places; places++)
		if (access(*places, X_OK) == 0)
			path = text_copy(*places);
	return path;
}

static int explain_missing(const char *name, struct error *err)
{
	(void)error_set(err, "ssh into a session needs OpenSSH's %s, which is not installed", name);
	error_add_hint(err, "install the package openssh-server");
	return error_hint(err, "its service need not run; Debian and Ubuntu start it unless you "
			       "first do: sudo systemctl mask ssh.service ssh.socket");
}

int server_describe(struct exec_request *request, const struct session *session, struct error *err)
{
	AUTO(mem) char *sshd = find_program("sshd", sshd_places);
	AUTO(mem) char *sftp = find_program("sftp-server", sftp_places);
	AUTO(bytes) struct bytes host_key = {0};
	AUTO(bytes) struct bytes authorized = {0};

	/* As root, sshd insists on changing to a second account, and the sandbox has only one. */
	if (geteuid() == 0) {
		(void)error_set(err, "ssh cannot open a session of root's");
		return error_hint(
			err, "run the session as another user, or enter it with: ephemeral exec");
	}
	if (!sshd || !sftp)
		return explain_missing(sshd ? "sftp-server" : "sshd", err);
	if (keys_prepare(session->store, err) < 0 ||
	    keys_read(session->store, &host_key, &authorized, err) < 0)
		return -1;
	strings_add_all(&request->argv,
			(const char *[]){"/bin/sh", "-c", start_script, "sh", sshd,
					 bytes_text(&authorized), enter_script, sftp, "-i", "-e",
					 "-f", "/dev/null", NULL});
	for (size_t i = 0; i < LENGTH(sshd_options); i++)
		strings_take(&request->argv, text_format("-o%s", sshd_options[i]));
	/* Unlike the arguments, a variable cannot be read by the machine's other users. */
	strings_take(&request->env, text_format("EPHEMERAL_HOST_KEY=%s", bytes_text(&host_key)));
	request->cwd = text_copy(session->layout.workspace);
	return 0;
}
