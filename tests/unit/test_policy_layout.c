/* Each test has a scratch home, and works in its directory "work". */
#include "unit.h"

#include <string.h>
#include <unistd.h>

#include "base/fs/fs.h"
#include "base/fs/remove.h"
#include "base/path.h"
#include "policy/policy.h"

#define WORDS(...) ((char *const[]){__VA_ARGS__, NULL})
#define IN_SCRATCH(test) cmocka_unit_test_setup_teardown(test, enter, leave)

static char *home;
static int home_fd;
static struct policy policy, earlier;
static struct error err;

static void make_dir(const char *path)
{
	AUTO(fd) int fd = fs_make_dirs(home_fd, path, 0755);

	assert_true(fd >= 0);
}

static void make_file(const char *path, const char *text)
{
	AUTO(mem) char *parent = path_parent(path);

	make_dir(parent);
	assert_int_equal(fs_create(home_fd, path, text, strlen(text), 0755), 0);
}

static void make_link(const char *path, const char *target)
{
	AUTO(mem) char *parent = path_parent(path);

	make_dir(parent);
	assert_int_equal(symlinkat(target, home_fd, path), 0);
}

static int enter(void **state __attribute__((unused)))
{
	char name[] = "/tmp/ephemeral-unit-XXXXXX";

	if (!mkdtemp(name) || chdir(name) < 0)
		return -1;
	home = getcwd(NULL, 0);
	home_fd = fs_open_dir(AT_FDCWD, home);
	clearenv();
	setenv("HOME", home, 1);
	make_dir("work");
	return chdir("work");
}

static int leave(void **state __attribute__((unused)))
{
	AUTO(mem) char *path = home;
	AUTO(fd) int parent = fs_open_parent(AT_FDCWD, path);

	policy_cleanup(&policy);
	policy_cleanup(&earlier);
	fd_cleanup(&home_fd);
	return remove_tree(parent, path_name(path));
}

static int build_from(const struct policy_origin *origin, char *const *args)
{
	AUTO(settings) struct settings settings = {0};

	policy_cleanup(&policy);
	assert_int_equal(settings_load(&settings, origin ? VERB_RESUME : VERB_RUN, args, &err), 0);
	return policy_build(&policy, &settings, origin, &err);
}

static void build(char *const *args)
{
	if (build_from(NULL, args) < 0)
		fail_msg("%s", err.message);
}

static int resume(char *const *args)
{
	if (!earlier.cwd) {
		earlier = policy;
		policy = (struct policy){0};
	}
	return build_from(&(struct policy_origin){&earlier.layout, &earlier.remembered,
						  &earlier.argv, earlier.cwd, false},
			  args);
}

static const struct rule *rule_at(const char *relative)
{
	AUTO(mem) char *path = path_join(home, relative);

	return layout_rule_for(&policy.layout, path);
}

#define assert_access(path, name) assert_string_equal(access_names[rule_at(path)->access], name)

TEST(a_rule_shares_the_overlay_around_it_unless_a_mount_lies_between)
{
	make_dir("work/cache");
	make_dir("work/vendor/patches");
	build(WORDS("--scratch", "cache", "--ro", "vendor", "--cow", "vendor/patches"));
	assert_int_equal(rule_at("work/cache")->layer, rule_at("work")->layer);
	assert_int_equal(rule_at("work/vendor")->layer, -1);
	assert_int_not_equal(rule_at("work/vendor/patches")->layer, rule_at("work")->layer);
}

TEST(a_linked_dot_file_shows_itself_and_not_its_siblings)
{
	make_file("dotfiles/bashrc", "");
	make_link(".bashrc", "dotfiles/bashrc");
	build(WORDS("true"));
	assert_access(".bashrc", "cow");
	assert_int_equal(rule_at(".bashrc")->type, RULE_LINK);
	assert_string_equal(path_below(rule_at("dotfiles/bashrc")->alias, home), ".bashrc");
	assert_access("dotfiles/other", "private");
	assert_int_equal(rule_at(".zshrc")->type, RULE_ABSENT);
}

TEST(a_link_does_not_lead_into_credentials_but_a_flag_may_name_one)
{
	make_file(".ssh/config", "");
	make_link(".bashrc", ".ssh/config");
	make_link("work/keys", "../.ssh");
	build(WORDS("true"));
	assert_access(".ssh/config", "private");
	assert_int_equal(build_from(NULL, WORDS("--ro", "keys")), -1);
	build(WORDS("--ro", "~/.ssh/config"));
	assert_access(".ssh/config", "ro");
}

TEST(no_rule_opens_ephemerals_own_directories)
{
	make_dir(".config/ephemeral/hooks");
	assert_int_equal(build_from(NULL, WORDS("--rw", "~/.config/ephemeral/hooks")), -1);
	build(WORDS("--cow", "~"));
	assert_true(rule_at(".config/ephemeral/hooks")->own);
	assert_access(".ssh", "hide");
}

TEST(a_profile_takes_nothing_in_the_workspace_out_of_the_review)
{
	AUTO(mem) char *cargo = path_join(home, "work/.cargo");

	make_dir("work/.cargo");
	setenv("CARGO_HOME", cargo, 1);
	setenv("NVM_DIR", home, 1);
	build(WORDS("true"));
	assert_access("work/.cargo/config.toml", "cow");
	assert_access("", "private");
}

TEST(the_command_brings_its_installation_and_no_project)
{
	AUTO(mem)
	char *path =
		text_format("%s:%s/.local/bin:%s/other/bin:%s/work/bin", home, home, home, home);

	make_file("npm/lib/node_modules/a/cli.js", "#!/usr/bin/env node\n");
	make_link(".local/bin/agent", "../../npm/lib/node_modules/a/cli.js");
	make_dir(".local/share/app");
	make_dir("other/bin");
	make_dir("other/lib");
	make_dir("other/.git");
	make_dir("secret");
	make_link("work/bin", "../secret");
	setenv("PATH", path, 1);
	build(WORDS("agent"));
	assert_access("npm/lib/node_modules/b", "ro");
	assert_access("other/bin", "ro");
	assert_access("other/lib", "private");
	assert_access(".local/share/app", "private");
	assert_access("secret", "private");
}

TEST(a_git_file_grants_only_a_directory_that_points_back)
{
	make_file("main/.git/worktrees/w/commondir", "../..\n");
	make_file("main/.git/worktrees/w/HEAD", "");
	make_file("work/.git", "gitdir: ../main/.git/worktrees/w\n");
	build(WORDS("true"));
	assert_null(policy.layout.git_dir);
	assert_int_equal(policy.warnings.count, 1);
	make_file("main/.git/worktrees/w/gitdir", "../../../../work/.git\n");
	build(WORDS("true"));
	assert_access("main/.git", "cow");
	assert_access("main/src", "private");
	assert_string_equal(path_below(policy.layout.git_common_dir, home), "main/.git");
}

TEST(what_git_config_includes_is_shown)
{
	make_file(".gitconfig", "[includeIf \"gitdir:~/[a]/\"]\n\tpath = \"~/id/a b\" # work\n");
	make_file("id/a b", "[include] path = c\n");
	make_file("id/c", "[include]\npath = a b\n");
	build(WORDS("true"));
	assert_access("id/a b", "ro");
	assert_access("id/c", "ro");
}

TEST(a_resume_adds_layers_and_changes_none)
{
	make_dir("work/build");
	make_dir("notes");
	make_dir(".config");
	build(WORDS("--net", "none", "--env", "KEY=secret"));
	assert_false(strings_contain(&policy.remembered, "env=KEY=secret"));
	assert_int_equal(resume(WORDS("--cow", "~/notes")), 0);
	assert_int_equal(rule_at("notes")->layer, earlier.layout.layers.count);
	assert_int_equal(policy.network.mode, NETWORK_NONE);
	assert_int_equal(resume(WORDS("--cow", ".")), 0);
	assert_int_equal(resume(WORDS("--scratch", "build")), -1);
	assert_int_equal(resume(WORDS("--live")), -1);
	assert_int_equal(resume(WORDS("--cow", "~/.config")), -1);
}

TEST(a_users_hide_keeps_a_profile_out_also_on_a_resume)
{
	make_file(".claude/settings.json", "");
	build(WORDS("--hide", "~/.claude", "claude"));
	assert_access(".claude/settings.json", "hide");
	assert_int_equal(resume(WORDS("--quiet")), 0);
	assert_access(".claude/settings.json", "hide");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(a_rule_shares_the_overlay_around_it_unless_a_mount_lies_between),
		IN_SCRATCH(a_linked_dot_file_shows_itself_and_not_its_siblings),
		IN_SCRATCH(a_link_does_not_lead_into_credentials_but_a_flag_may_name_one),
		IN_SCRATCH(no_rule_opens_ephemerals_own_directories),
		IN_SCRATCH(a_profile_takes_nothing_in_the_workspace_out_of_the_review),
		IN_SCRATCH(the_command_brings_its_installation_and_no_project),
		IN_SCRATCH(a_git_file_grants_only_a_directory_that_points_back),
		IN_SCRATCH(what_git_config_includes_is_shown),
		IN_SCRATCH(a_resume_adds_layers_and_changes_none),
		IN_SCRATCH(a_users_hide_keeps_a_profile_out_also_on_a_resume),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
