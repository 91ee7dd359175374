#include "run/proxy_setup.h"

#include <sys/socket.h>

#include "base/fd.h"
#include "net/proxy.h"
#include "net/ssh.h"
#include "session/netlog.h"

static const char *const proxy_variables[] = {"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY",
					      "http_proxy", "https_proxy", "all_proxy"};
static const char *const exempting_variables[] = {"NO_PROXY", "no_proxy"};

static void note(const struct attempt *attempt, void *log)
{
	static const enum outcome outcomes[] = {[VERDICT_REACHED] = OUTCOME_REACHED,
						[VERDICT_DENIED] = OUTCOME_DENIED,
						[VERDICT_FAILED] = OUTCOME_FAILED};
	AUTO(mem) char *target = host_format(&attempt->request.host);
	struct contact contact = {.outcome = outcomes[attempt->verdict],
				  .target = target,
				  .address = attempt->address,
				  .remedy = attempt->remedy,
				  .reason = attempt->reason};

	if (attempt->listener == LISTENER_PUBLISHED && contact.outcome == OUTCOME_REACHED)
		contact.outcome = OUTCOME_ACCEPTED;
	netlog_note(log, &contact);
}

/* A helper starts with one descriptor, the channel. The log is the first thing to come on it. */
struct proxy_task {
	struct proxy proxy;
	int channel;
};

static void work(const void *context, int stop_fd)
{
	const struct proxy_task *proxy_task = context;
	struct connection_log *log = proxy_task->proxy.context;
	char nothing;

	if (fd_receive(proxy_task->channel, &nothing, 1, &log->fd, 1) == 1)
		proxy_serve(&proxy_task->proxy, proxy_task->channel, stop_fd);
}

void proxy_setup_set_variables(struct strings *env, const struct policy *policy)
{
	for (size_t i = 0; i < LENGTH(proxy_variables); i++)
		strings_take(env, text_format("%s=http://127.0.0.1:%u", proxy_variables[i],
					      listeners_proxy_port(&policy->network)));
	for (size_t i = 0; i < LENGTH(exempting_variables); i++)
		strings_take(env, text_format("%s=localhost,127.0.0.1,::1,0.0.0.0",
					      exempting_variables[i]));
	strings_add(env, "NODE_USE_ENV_PROXY=1");
}

static void add_file(struct helpers *helpers, const char *path, const char *text)
{
	struct sandbox_file *file = ARRAY_PUSH(&helpers->files);

	file->path = path;
	bytes_add_text(&file->content, text);
}

static void configure_ssh(struct helpers *helpers, const struct network *network)
{
	AUTO(mem) char *config = ssh_make_config(listeners_proxy_port(network));

	add_file(helpers, SSH_CONFIG_PATH, config);
	add_file(helpers, SSH_CONNECT_PATH, ssh_connect_script);
}

static int start_proxy(struct helpers *helpers, const struct launch *launch,
		       const struct upstreams *upstreams, int alive, struct error *err)
{
	const struct network *network = &launch->policy->network;
	AUTO(fd) int log = netlog_open(launch->session, err);
	int ends[2];

	if (log < 0)
		return -1;
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return error_errno(err, "cannot make a socket pair");

	AUTO(fd) int theirs = ends[1];
	struct proxy_task proxy_task = {{network, upstreams, note, &(struct connection_log){0}},
					theirs};

	helpers->services[helpers->service_count++] =
		(struct sandbox_service){ends[0], listeners_open_inside, network};
	if (helper_start(&helpers->proxy, work, &proxy_task, theirs, alive, err) < 0)
		return -1;
	if (fd_send(ends[0], "", 1, &log, 1) < 0)
		return error_errno(err, "cannot start the proxy");
	return listeners_open_outside(ends[0], network, err);
}

int proxy_setup_start(struct helpers *helpers, const struct launch *launch, int alive,
		      struct error *err)
{
	const struct policy *policy = launch->policy;
	const struct network *network = &policy->network;
	AUTO(upstreams) struct upstreams upstreams = {0};

	if (network_has_proxy(network)) {
		if (upstreams_read(&upstreams, &policy->steering, err) < 0)
			return -1;
		proxy_setup_set_variables(&helpers->env, policy);
		configure_ssh(helpers, network);
	} else if (network->host_ports.count + network->published.count == 0) {
		return 0;
	}
	return start_proxy(helpers, launch, &upstreams, alive, err);
}
