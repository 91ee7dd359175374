#include "run/proxy_setup.h"

#include <sys/socket.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/fs/socket_file.h"
#include "config/admissions.h"
#include "net/inside.h"
#include "net/name_server.h"
#include "net/proxy.h"
#include "run/secret_setup.h"
#include "session/netlog.h"
#include "session/published.h"

#define CONTROL_SOCKET "proxy"

static const char *const exempting_variables[] = {"NO_PROXY", "no_proxy"};

struct proxy_task {
	const struct launch *launch;
	struct upstreams upstreams;
	struct tls_helper tls;
	struct connection_log log;
};

static void note(const struct attempt *attempt, void *context)
{
	static const enum outcome outcomes[] = {[VERDICT_REACHED] = OUTCOME_REACHED,
						[VERDICT_DENIED] = OUTCOME_DENIED,
						[VERDICT_FAILED] = OUTCOME_FAILED};
	struct proxy_task *task = context;
	AUTO(mem) char *target = host_format(&attempt->request.host);
	struct contact contact = {.outcome = outcomes[attempt->verdict],
				  .target = target,
				  .address = attempt->address,
				  .remedy = attempt->remedy,
				  .reason = attempt->reason};
	struct error ignored;

	if (attempt->way == WAY_PUBLISHED && contact.outcome == OUTCOME_REACHED)
		contact.outcome = OUTCOME_ACCEPTED;
	/* Most short runs make no connection. A full disk must not cut those of the others. */
	if (task->log.fd < 0)
		task->log.fd = netlog_open(task->launch->session, &ignored);
	if (task->log.fd >= 0)
		netlog_note(&task->log, &contact);
}

static void note_published(const struct port_pairs *pairs, void *context)
{
	const struct proxy_task *task = context;

	published_save(task->launch->session, pairs);
}

static void add_admissions(struct network *network, const struct admissions *admissions)
{
	struct error ignored;

	/* A line that is no host admits nothing. */
	ARRAY_EACH(host, &admissions->hosts)
		best_effort(network_admit(network, *host, &ignored));
}

static void add_admitted(struct network *network, void *context)
{
	const struct launch *launch = ((const struct proxy_task *)context)->launch;
	const struct session *session = launch->beneath ? launch->beneath : launch->session;
	const char *config_dir = launch->settings->config_dir;
	AUTO(admissions)
	struct admissions own = admissions_read(ADMITTED_FOR_SESSION, config_dir, session->path);
	AUTO(admissions)
	struct admissions always =
		admissions_read(ADMITTED_ALWAYS, config_dir, launch->policy->layout.workspace);

	if (!network_has_proxy(network))
		return;
	add_admissions(network, &own);
	add_admissions(network, &always);
}

/*
 * The channel to init comes first on stop_fd, with the TLS helper's identity if there is one. The
 * control socket exists before the admitted hosts are read, and "ephemeral allow" writes those
 * before it calls, so that no change is missed.
 */
static void work(const void *context, int stop_fd)
{
	struct proxy_task *task = (struct proxy_task *)context;
	const struct session *session = task->launch->session;
	struct proxy proxy = {.network = &task->launch->policy->network,
			      .upstreams = &task->upstreams,
			      .tls = &task->tls,
			      .add_admitted = add_admitted,
			      .note = note,
			      .note_published = note_published,
			      .context = task};
	struct error err;
	char nothing;
	int fds[2];

	if (fd_receive(stop_fd, &nothing, 1, fds, LENGTH(fds)) != 1)
		return;
	inside_attach(fds[0]);
	task->tls.identity = fds[1];
	proxy.control = socket_file_listen(session->fd, CONTROL_SOCKET);
	if (proxy.control < 0) {
		(void)error_errno(&err, "cannot make a socket in %s", session->path);
		inside_report_failure(&err);
		return;
	}
	proxy_serve(&proxy, stop_fd);
	published_save(session, &(struct port_pairs){0});
	unlinkat(session->fd, CONTROL_SOCKET, 0);
}

int proxy_setup_reload(const struct session *session, struct error *err)
{
	AUTO(fd) int control = socket_file_connect(session->fd, CONTROL_SOCKET);
	struct error answer;

	if (control < 0 && errno != ENOENT && errno != ECONNREFUSED)
		return error_errno(err, "cannot reach session %s", session->name);
	/* Without an answer, the run has ended. */
	if (control < 0 ||
	    fd_receive(control, &answer, sizeof(answer), NULL, 0) != sizeof(answer) ||
	    answer.status == 0)
		return 0;
	*err = answer;
	return error_prefix(err, "session %s", session->name);
}

/*
 * Programs need no proxy to get out. But by asking one they name the host that they want, which a
 * list of hosts goes by, and the user's own proxy too.
 */
static void set_variables(struct strings *env, const struct network *network,
			  const struct upstreams *upstreams)
{
	if (network->mode == NETWORK_PUBLIC && !upstreams_exist(upstreams))
		return;
	for (const char *const *name = network_proxy_variables; *name; name++)
		strings_take(env, text_format("%s=http://127.0.0.1:%u", *name,
					      listeners_proxy_port(network)));
	for (size_t i = 0; i < LENGTH(exempting_variables); i++)
		strings_take(env, text_format("%s=localhost,127.0.0.1,::1,0.0.0.0",
					      exempting_variables[i]));
	strings_add(env, "NODE_USE_ENV_PROXY=1");
}

int proxy_setup_set_variables(struct strings *env, const struct policy *policy, struct error *err)
{
	AUTO(upstreams) struct upstreams upstreams = {0};

	if (!network_has_proxy(&policy->network))
		return 0;
	if (upstreams_read(&upstreams, &policy->steering, err) < 0)
		return -1;
	set_variables(env, &policy->network, &upstreams);
	return 0;
}

static void proxy_task_cleanup(struct proxy_task *task)
{
	upstreams_cleanup(&task->upstreams);
	tls_helper_cleanup(&task->tls);
}

static int start_proxy(struct helpers *helpers, const struct proxy_task *task, int alive,
		       struct error *err)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return error_errno(err, "cannot make a socket pair");

	AUTO(fd) int theirs = ends[1];
	const int fds[] = {theirs, task->tls.identity};

	helpers->services[helpers->service_count++] = (struct sandbox_service){
		.fd = ends[0], .begin = inside_begin, .start = inside_await_proxy};
	if (helper_start(&helpers->proxy, work, task, task->launch->session->fd, alive, err) < 0)
		return -1;
	if (fd_send(helpers->proxy.socket, "", 1, fds, task->tls.identity < 0 ? 1 : 2) < 0)
		return error_errno(err, "cannot start the proxy");
	return 0;
}

int proxy_setup_start(struct helpers *helpers, const struct launch *launch, int alive,
		      struct error *err)
{
	const struct policy *policy = launch->policy;
	const struct network *network = &policy->network;
	AUTO(proxy_task)
	struct proxy_task task = {.launch = launch, .tls = TLS_HELPER_INIT, .log.fd = -1};

	if (network_has_proxy(network)) {
		struct sandbox_file *resolver = ARRAY_PUSH(&helpers->files);

		resolver->path = "/etc/resolv.conf";
		bytes_add_text(&resolver->content, NAME_SERVER_CONFIG);
		if (upstreams_read(&task.upstreams, &policy->steering, err) < 0)
			return -1;
		set_variables(&helpers->env, network, &task.upstreams);
	} else if (network->host_ports.count + network->published.count == 0) {
		return 0;
	}
	if (secret_setup_prepare(&task.tls, helpers, launch, err) < 0)
		return -1;
	if (network_publishes_unasked(network))
		helpers->on_listen = inside_raise_alarm;
	return start_proxy(helpers, &task, alive, err);
}
