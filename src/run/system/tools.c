#include "run/system/tools.h"

#include <string.h>
#include <unistd.h>

#include "session/system/system.h"

static const char apt_settings[] =
	"// There is no other user to switch to.\n"
	"APT::Sandbox::User \"root\";\n"
	"// For the programs that stand in for su and others.\n"
	"DPkg::Path \"/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin\";\n";

static const char dpkg_settings[] = "# The layers are synced when the session is kept.\n"
				    "force-unsafe-io\n";

static const char no_services[] = "#!/bin/sh\n"
				  "# Installing a package starts no service.\n"
				  "exit 101\n";

static const char as_postgres[] =
	"#!/bin/sh\n"
	"# Files seem to belong to whoever looks, and PostgreSQL refuses those of root.\n"
	"mkdir -p /run/postgresql\n"
	"chmod -f 600 /etc/ssl/private/ssl-cert-snakeoil.key\n"
	"exec " SUDO_PROGRAM " -E -H -u postgres \"/usr/bin/${0##*/}\" \"$@\"\n";

static const struct {
	const char *path, *text;
	mode_t mode; /* 0 for a symlink to text */
} tools[] = {
	{"/etc/apt/apt.conf.d/99ephemeral", apt_settings, 0644},
	{"/etc/dpkg/dpkg.cfg.d/ephemeral", dpkg_settings, 0644},
	{"/usr/sbin/policy-rc.d", no_services, 0755},
	{"/usr/bin/sudo", SUDO_PROGRAM, 0},
	/* These come first in PATH, and outlast an upgrade of the real ones. */
	{"/usr/local/bin/sudo", SUDO_PROGRAM, 0},
	{"/usr/local/bin/su", SUDO_PROGRAM, 0},
	{"/usr/local/sbin/runuser", SUDO_PROGRAM, 0},
	{"/usr/local/sbin/pg_createcluster", as_postgres, 0755},
	{"/usr/local/sbin/pg_ctlcluster", as_postgres, 0755},
	{"/usr/local/sbin/pg_dropcluster", as_postgres, 0755},
	{"/usr/local/sbin/pg_renamecluster", as_postgres, 0755},
	{"/usr/local/sbin/pg_upgradecluster", as_postgres, 0755},
};

/* The host's are closed to the user. */
static const char *const locks[] = {DPKG_DIR "/lock", DPKG_DIR "/lock-frontend",
				    DPKG_DIR "/triggers/Lock", APT_LISTS "/lock"};

int tools_add(struct seed *seed)
{
	for (size_t i = 0; i < LENGTH(tools); i++) {
		const struct bytes text = {.data = (char *)tools[i].text,
					   .size = strlen(tools[i].text)};

		if ((tools[i].mode ? seed_write(seed, tools[i].path, &text, tools[i].mode)
				   : seed_link(seed, tools[i].path, tools[i].text)) < 0)
			return -1;
	}
	for (size_t i = 0; i < LENGTH(locks); i++)
		if (seed_write(seed, locks[i], &(struct bytes){0}, 0640) < 0)
			return -1;
	return 0;
}

void tools_hash(struct hash *hash)
{
	for (size_t i = 0; i < LENGTH(tools); i++) {
		hash_add(hash, tools[i].path, strlen(tools[i].path) + 1);
		hash_add(hash, tools[i].text, strlen(tools[i].text) + 1);
	}
}
