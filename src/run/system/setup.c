#include "run/system/setup.h"

#include <errno.h>
#include <unistd.h>

#include "base/environment.h"
#include "base/failure.h"
#include "base/fd.h"
#include "base/fs/remove.h"
#include "base/notice.h"
#include "base/path.h"
#include "run/dispatch.h"
#include "run/system/accounts.h"
#include "run/system/host_upgrade.h"
#include "run/system/seed_cache.h"
#include "run/system/tools.h"
#include "session/system/system.h"

#define HOSTS_SUDO "/usr/bin/sudo"
/* On the root's own filesystem, where a file needs no mount. */
#define REFUSAL_DIR "/var/lib/ephemeral-sudo"

static const char refusal[] =
	"#!/bin/sh\n"
	"echo 'sudo: this sandbox has no root; for system packages, start or resume ephemeral "
	"with --sudo' >&2\n"
	"exit 1\n";

/* It covers the host's sudo. To add a name to /usr/bin would take an overlay, so else PATH has it.
 */
static void show_refusal(struct helpers *helpers, struct strings *env)
{
	struct sandbox_file *file = ARRAY_PUSH(&helpers->files);
	const char *search_path = environment_get(env, "PATH");
	struct stat status;

	*file = (struct sandbox_file){.path = HOSTS_SUDO, .is_program = true};
	bytes_add_text(&file->content, refusal);
	if (lstat(HOSTS_SUDO, &status) == 0 && S_ISREG(status.st_mode))
		return;
	file->path = REFUSAL_DIR "/sudo";
	/* A PATH that the user chose for the run stays as it was given. */
	if (!search_path || !text_equal(search_path, getenv("PATH")))
		return;

	/* A link at that name, as to sudo-rs, would be found first. */
	AUTO(mem)
	char *longer = access(HOSTS_SUDO, F_OK) == 0 ? text_format(REFUSAL_DIR ":%s", search_path)
						     : text_format("%s:" REFUSAL_DIR, search_path);

	environment_set(env, "PATH", longer);
}

/*
 * A tree takes the place of the built-in rules that show the system. The user's own rules stay, and
 * so do those for an agent's site policy, which the seed does not have.
 */
static void find_replaced(struct strings *replaced, const struct policy *policy,
			  const struct system_trees *trees)
{
	ARRAY_EACH(rule, &policy->layout.rules) {
		const struct system_tree *tree = system_trees_holding(trees, rule->path);
		const struct rule *above = layout_rule_above(&policy->layout, rule);
		AUTO(mem) char *binding = text_format(LAYOUT_BINDING "%s", rule->path);

		if (!tree || rule->access != ACCESS_RO ||
		    strings_contain(&policy->remembered, binding) ||
		    (above && !strings_contain(replaced, above->path)))
			continue;
		if (tree->kind != TREE_PUBLIC || strings_contain(&policy->public_paths, rule->path))
			strings_add(replaced, rule->path);
	}
	strings_sort(replaced);
}

/* Gives the directory below top that stands for the tree, as one of layer_paths. */
static char *part_for(const struct system_tree *tree, const char *top,
		      struct layer_paths *layer_paths)
{
	char *path = path_join(top, tree->path + 1);

	strings_take(&layer_paths->paths, path);
	return path;
}

static int make_dir(const char *path)
{
	AUTO(fd) int dir = fs_make_dirs(AT_FDCWD, path, 0755);

	return dir < 0 ? -1 : 0;
}

static int add_tree(struct sandbox_system *system, const struct system_tree *tree,
		    const struct launch *launch, const char *seed, struct layer_paths *layer_paths)
{
	const char *session = launch->session->path;
	AUTO(mem) char *uppers = path_join(session, SYSTEM_UPPER);
	struct sandbox_layer layer = {
		.upper = part_for(tree, uppers, layer_paths),
		.work = text_format("%s/" SYSTEM_WORK "/%zu", session, system->trees.count),
		.without_host = tree->kind != TREE_SHOWN};
	size_t lowers = 0;

	strings_take(&layer_paths->paths, layer.work);
	if (launch->beneath) {
		AUTO(mem)
		char *top = path_join(session_lasting(launch->beneath)->path, SYSTEM_UPPER);
		char *earlier = part_for(tree, top, layer_paths);

		if (could_read(access(earlier, F_OK), earlier))
			layer.lowers[lowers++] = earlier;
	}
	layer.lowers[lowers] = part_for(tree, seed, layer_paths);
	*ARRAY_PUSH(&system->trees) =
		(struct sandbox_tree){part_for(tree, "/", layer_paths), layer};
	return make_dir(layer.upper) < 0 ? -1 : make_dir(layer.work);
}

/* The rule of the user's that decides about path, so that no tree may; or NULL. */
static const struct rule *find_overriding(const struct sandbox_system *system,
					  const struct launch *launch, const char *path)
{
	const struct rule *rule = layout_rule_for(&launch->policy->layout, path);

	return rule && !strings_search(&system->replaced, rule->path) ? rule : NULL;
}

static int add_trees(struct sandbox_system *system, const struct system_trees *trees,
		     const struct launch *launch, const char *seed, struct layer_paths *layer_paths)
{
	if (remove_tree(launch->session->fd, SYSTEM_WORK) < 0)
		return -1;
	ARRAY_EACH(tree, trees) {
		if (find_overriding(system, launch, tree->path))
			continue;
		if (tree->kind == TREE_MOUNT)
			layer_paths_bind(layer_paths, tree->path, tree->path);
		else if (add_tree(system, tree, launch, seed, layer_paths) < 0)
			return -1;
	}
	return 0;
}

static int show_system(struct system_setup *setup, const struct launch *launch,
		       struct layer_paths *layer_paths, struct error *err)
{
	const struct session *session = launch->session;
	AUTO(system_trees) struct system_trees trees = {0};
	AUTO(mem) char *seed = NULL;
	char *dir = path_join(session->path, SYSTEM_DIR);

	strings_take(&layer_paths->paths, dir);
	setup->system.dir = dir;
	system_trees_find(&trees);
	if (failure_check(err) < 0)
		return -1;
	find_replaced(&setup->system.replaced, launch->policy, &trees);

	const struct rule *rule = find_overriding(&setup->system, launch, "/usr");

	if (rule) {
		(void)error_set(err, "--sudo has to write to /usr, but there is the rule \"%s %s\"",
				access_names[rule->access], rule->path);
		return error_hint(err,
				  "narrow that rule to a directory below /usr, or leave it out");
	}
	setup->seed =
		seed_cache_open(session->store, &trees, &launch->policy->public_paths, &seed, err);
	if (setup->seed < 0)
		return -1;

	mode_t mask = umask(022);
	int result = make_dir(dir) < 0
			     ? -1
			     : add_trees(&setup->system, &trees, launch, seed, layer_paths);

	umask(mask);
	if (result < 0)
		return error_errno(err, "cannot prepare %s", dir);
	return host_upgrade_follow(
		session, launch->beneath ? session_lasting(launch->beneath) : session, seed, err);
}

int system_setup_make(struct system_setup *setup, const struct launch *launch,
		      struct helpers *helpers, struct layer_paths *layer_paths, struct strings *env,
		      struct error *err)
{
	const struct policy *policy = launch->policy;

	if (!policy->has_sudo) {
		show_refusal(helpers, env);
		return 0;
	}
	if (show_system(setup, launch, layer_paths, err) < 0)
		return -1;
	if (!launch->is_resumed && !launch->beneath && access(DPKG_STATUS, F_OK) < 0)
		notice("this system has no dpkg: \"sudo make install\" works inside, and its "
		       "package manager does not");

	AUTO(mem) char *launcher = dispatch_launcher_path();
	AUTO(mem) char *program = fs_real_path(launcher);

	layer_paths_bind(layer_paths, program, SUDO_PROGRAM);
	accounts_show(helpers,
		      &(struct sandbox){.layout = &policy->layout,
					.system = setup->system,
					.hostname = policy->hostname,
					.host_network = policy->network.mode == NETWORK_HOST});
	return failure_check(err);
}

void system_setup_cleanup(struct system_setup *setup)
{
	free(setup->system.trees.items);
	strings_cleanup(&setup->system.replaced);
	fd_cleanup(&setup->seed);
}
