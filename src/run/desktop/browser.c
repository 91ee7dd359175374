/* The user's browser has their logins and their network, so it gets only what the command may
 * reach. */
#include <ctype.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/fd.h"
#include "base/process.h"
#include "base/programs.h"
#include "config/hosts/urls.h"
#include "run/desktop/desktop.h"
#include "session/published.h"

#define PRESENCE (30 * SECOND)

enum {
	MOST_FOR_ONE_ENTER = 2
};

static const char *chosen_browser(void)
{
	const char *name = getenv("BROWSER");

	return name && *name && !strpbrk(name, ": %") ? name : NULL;
}

bool browser_is_there(void)
{
	return chosen_browser() || clipboard_is_there();
}

/* A browser reads more into an address than url_read_host does: a backslash, or 127.1 as a host. */
static bool read_plain_url(const char *url, struct host *host)
{
	const char *rest = text_after(url, "https://") ? text_after(url, "https://")
						       : text_after(url, "http://");

	for (const char *at = url; *at; at++)
		if (!isgraph((unsigned char)*at) || *at == '\\')
			return false;
	if (!rest || memchr(rest, '@', strcspn(rest, "/?#")) || !url_read_host(url, host))
		return false;

	const char *dot = strrchr(host->name, '.');

	return host->is_address || isalpha((unsigned char)*(dot ? dot + 1 : host->name));
}

static bool is_loopback(const struct host *host)
{
	return host->is_address ? address_is_loopback(&host->address)
				: text_equal(host->name, "localhost");
}

static bool is_own_server(const struct session *session, const struct host *host)
{
	AUTO(port_pairs) struct port_pairs pairs = {0};

	if (!is_loopback(host))
		return false;
	published_read(session, &pairs);
	ARRAY_EACH(pair, &pairs)
		if (pair->host_port == host->port)
			return true;
	return false;
}

static bool is_in_reach(const struct desktop *desktop, const struct host *host)
{
	const struct network *network = &desktop->policy->network;
	bool is_public = host->is_address ? address_classify(&host->address) == ADDRESS_PUBLIC
					  : !host_sounds_local(host);

	if (network->mode == NETWORK_HOST || host_rules_admit(&network->hosts, host, false))
		return true;
	return network->mode == NETWORK_PUBLIC &&
	       (is_public || is_own_server(desktop->session, host));
}

static char *find_browser(const struct layout *layout)
{
	const char *name = chosen_browser();

	if (name && *name == '/')
		return programs_is_writable(layout, name) ? NULL : text_copy(name);
	return programs_find(name && !strchr(name, '/') ? name : "xdg-open");
}

/* The shell ends at once, and leaves the browser to init. */
static bool start(const char *program, const char *url)
{
	AUTO(fd) int null = open("/dev/null", O_RDWR | O_CLOEXEC);
	const struct process process = {
		.argv = (const char *const[]){"sh", "-c", "\"$@\" &", "sh", program, url, NULL},
		.dir = "/",
		.fds = {null, null, null},
		.detached = true};
	struct error ignored;
	pid_t pid = null < 0 ? -1 : process_start(&process, &ignored);

	return pid > 0 && process_wait(pid) == 0;
}

const char *browser_open(struct desktop *desktop, const char *url)
{
	struct host host;

	if (!read_plain_url(url, &host))
		return "it is no plain web address";
	if (!is_in_reach(desktop, &host))
		return is_loopback(&host) ? "no server of the command's is published on that port"
					  : "the command may not reach that host";
	if (clock_monotonic() - desktop->entered > PRESENCE ||
	    desktop->opened >= MOST_FOR_ONE_ENTER)
		return "you had not just pressed Enter";
	desktop->opened++;

	AUTO(mem) char *program = find_browser(&desktop->policy->layout);

	return program && start(program, url) ? NULL : "no browser could be started";
}
