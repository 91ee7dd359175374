/* The file operations of src/base, each on a fresh directory. */
#include <limits.h>
#include <linux/capability.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/fs/attrs.h"
#include "base/fs/copy.h"
#include "base/fs/remove.h"
#include "base/fs/tree_walk.h"
#include "base/process.h"
#include "unit.h"

static char *scratch;
static int dir;

/* With its capabilities, root would pass the permission checks that are under test. */
static int drop_capabilities(void **state)
{
	struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
	struct __user_cap_data_struct none[2] = {{0}};

	(void)state;
	return (int)syscall(SYS_capset, &header, none);
}

static int enter(void **state)
{
	const char *parent = getenv("TMPDIR");

	(void)state;
	scratch = text_format("%s/ephemeral-unit-XXXXXX", parent ? parent : "/tmp");
	if (!mkdtemp(scratch) || chdir(scratch) < 0)
		return -1;
	dir = open(".", O_RDONLY | O_DIRECTORY);
	return dir < 0 ? -1 : 0;
}

static int leave(void **state)
{
	AUTO(mem) char *path = scratch;

	(void)state;
	close(dir);
	return chdir("/") < 0 ? -1 : remove_tree(AT_FDCWD, path);
}

static void shell(const char *script)
{
	struct process process = PROCESS_INIT;
	struct error err;

	process.argv = (const char *const[]){"sh", "-ec", script, NULL};
	assert_int_equal(process_capture(&process, NULL, NULL, NULL, &err), 0);
}

TEST(no_path_leads_out_of_the_directory)
{
	shell("mkdir inner outer; touch outer/f; ln -s ../outer inner/d; ln -s ../outer/f inner/f");

	AUTO(fd) int inner = fs_open_dir(dir, "inner");
	struct entry entry;

	assert_true(inner >= 0);
	assert_int_equal(fs_open_file(inner, "f"), FS_ABSENT);
	assert_int_equal(fs_open_file(inner, "d/f"), FS_ABSENT);
	assert_int_equal(fs_open_file(inner, "../outer/f"), -1);
	assert_int_equal(fs_make_dirs(inner, "d/new", 0700), -1);
	assert_int_equal(fs_stat(inner, "d/f", &entry), 0);
	assert_int_equal(entry.mode, 0);
}

TEST(a_fifo_is_refused_without_waiting_for_a_writer)
{
	shell("mkfifo pipe");
	assert_int_equal(fs_open_file(dir, "pipe"), -1);
	assert_int_equal(errno, EINVAL);
}

TEST(a_read_stops_at_its_limit)
{
	AUTO(bytes) struct bytes content = {0};

	shell("printf 12345 >f");
	assert_int_equal(fs_read(dir, "f", 4, &content), -1);
	assert_int_equal(errno, EFBIG);
	assert_int_equal(fs_read(dir, "f", 5, &content), 0);
	assert_string_equal(content.data, "12345");
}

TEST(paths_may_be_longer_than_the_kernel_takes)
{
	AUTO(bytes) struct bytes path = {0};
	struct entry entry;

	while (path.size < (size_t)PATH_MAX * 3)
		bytes_printf(&path, "%0200d/", 0);
	bytes_add_text(&path, "last");

	AUTO(fd) int last = fs_make_dirs(dir, path.data, 0700);

	assert_int_equal(fs_create(last, "f", "abc", 3, 0640), 0);
	bytes_add_text(&path, "/f");
	assert_int_equal(fs_stat(dir, path.data, &entry), 0);
	assert_int_equal(entry.mode, S_IFREG | 0640);
}

TEST(a_save_replaces_a_link_and_not_its_target)
{
	shell("printf old >target; ln -s target f");
	assert_int_equal(fs_save(dir, "f", "new", 3), 0);
	shell("test $(cat target) = old; test $(cat f) = new; test $(ls -A | wc -l) = 2");
}

TEST(removal_minds_no_mode_and_follows_no_link)
{
	shell("mkdir -p t/a/b other; touch t/a/b/f other/f; ln -s ../../other t/a/link;"
	      "chmod 0 t/a/b; chmod 555 t/a t");
	assert_int_equal(remove_tree(dir, "t"), 0);
	shell("test ! -e t; test -e other/f");
	assert_int_equal(remove_tree(dir, "t"), 0);
}

TEST(a_large_removal_stays_inside_its_tree_too)
{
	shell("mkdir t other; touch other/f beside; for d in $(seq 12); do mkdir -p t/$d/shut;"
	      "(cd t/$d; touch $(seq 100) shut/f; ln -s ../../other link; chmod 0 shut); done;"
	      "mkdir -p t/$(seq -s / 100 200); touch t/$(seq -s / 100 200)/f");
	assert_int_equal(remove_tree(dir, "t"), 0);
	shell("test ! -e t; test -e other/f; test -e beside");
}

TEST(a_long_list_of_attributes_is_read_whole)
{
	AUTO(bytes) struct bytes attrs = {0};
	size_t size = 0;

	shell("touch f");
	for (int i = 0; i < 10; i++) {
		AUTO(mem) char *name = text_format("user.%060d", i);

		assert_int_equal(setxattr("f", name, "v", 1, 0), 0);
		assert_false(attrs_are_absent(dir, "f"));
		size += strlen(name) + 1 + sizeof(uint32_t) + 1;
	}

	AUTO(fd) int fd = fs_open_file(dir, "f");

	assert_int_equal(attrs_read(fd, &attrs), 0);
	assert_int_equal(attrs.size, size);
}

TEST(a_copy_keeps_holes_mode_and_time)
{
	struct entry entry;

	shell("echo start >from; truncate -s 20M from; echo middle >>from; truncate -s 40M from;"
	      "chmod 451 from; touch -d '1960-01-01 00:00:00.5' from");
	assert_int_equal(fs_stat(dir, "from", &entry), 0);
	assert_int_equal(copy_entry(dir, "from", dir, "to", &entry), 0);
	shell("cmp from to; test $(stat -c %b to) -lt 1000;"
	      "test \"$(stat -c %a%y from)\" = \"$(stat -c %a%y to)\"");
}

TEST(a_copy_keeps_user_attributes_but_not_those_of_overlayfs)
{
	struct entry entry;
	char value[8];

	shell("touch from");
	assert_int_equal(setxattr("from", "user.note", "a\0b", 3, 0), 0);
	assert_int_equal(setxattr("from", "user.overlay.origin", "", 0, 0), 0);
	assert_int_equal(fs_stat(dir, "from", &entry), 0);
	assert_int_equal(copy_entry(dir, "from", dir, "to", &entry), 0);
	assert_int_equal(getxattr("to", "user.note", value, sizeof(value)), 3);
	assert_memory_equal(value, "a\0b", 3);
	assert_int_equal(getxattr("to", "user.overlay.origin", value, sizeof(value)), -1);
}

TEST(a_program_gets_its_input_and_a_signal_shows_in_its_status)
{
	AUTO(bytes) struct bytes input = {0};
	AUTO(bytes) struct bytes out = {0};
	AUTO(bytes) struct bytes complaint = {0};
	struct process process = PROCESS_INIT;
	struct error err;

	bytes_printf(&input, "%0200000d", 1);
	process.argv = (const char *const[]){"sh", "-c", "cat; echo $WORD >&2; kill -9 $$", NULL};
	process.env = (const char *const[]){"WORD=oops", NULL};
	assert_int_equal(process_capture(&process, &input, &out, &complaint, &err), 137);
	assert_true(bytes_equal(&input, &out));
	assert_string_equal(complaint.data, "oops\n");
}

static void make_dirs(const char *path)
{
	AUTO(fd) int made = fs_make_dirs(dir, path, 0700);

	assert_true(made >= 0);
}

/* Enters every directory in one way, and gives the paths that come; "<" marks a return. */
static char *trace_walk(bool is_breadth_first)
{
	AUTO(tree_walk) struct tree_walk walk = tree_walk_below(dir, "top", "t");
	struct bytes trace = {0};

	while (tree_walk_next(&walk)) {
		bytes_printf(&trace, "%s%s ", walk.is_leaving ? "<" : "", walk.path);
		if (walk.type == DT_DIR && is_breadth_first)
			tree_walk_enter_later(&walk);
		else if (walk.type == DT_DIR && !walk.is_leaving)
			tree_walk_enter_and_return(&walk);
	}
	assert_int_equal(tree_walk_check(&walk), 0);
	return trace.data;
}

TEST(a_walk_goes_in_order_and_follows_no_link)
{
	make_dirs("top/b/c");
	make_dirs("top/a/d");
	assert_int_equal(symlink("..", "top/a/up"), 0);
	assert_gives(trace_walk(false), "t/a t/a/d <t/a/d t/a/up <t/a t/b t/b/c <t/b/c <t/b ");
	assert_gives(trace_walk(true), "t/a t/b t/a/d t/a/up t/b/c ");
}

TEST(a_walk_names_a_closed_directory_and_goes_on)
{
	make_dirs("top/a/hidden");
	make_dirs("top/b");
	assert_int_equal(chmod("top/a", 0), 0);

	AUTO(tree_walk) struct tree_walk walk = tree_walk_at(dir, "top", "");
	size_t count = 0;

	for (; tree_walk_next(&walk); count++)
		tree_walk_enter(&walk);
	assert_int_equal(count, 3);
	assert_int_equal(tree_walk_check(&walk), -1);
	assert_int_equal(errno, EACCES);
}

static void make_deep_tree(int depth)
{
	AUTO(fd) int at = fs_open_dir(dir, "");

	for (int level = 0; level < depth; level++) {
		int below = fs_make_dirs(at, "d", 0700);

		assert_int_equal(fs_create(below, "file", "", 0, 0600), 0);
		close(at);
		at = below;
	}
}

TEST(a_walk_of_any_depth_needs_few_descriptors)
{
	struct rlimit usual;
	size_t files = 0;

	make_deep_tree(3000);
	assert_int_equal(getrlimit(RLIMIT_NOFILE, &usual), 0);
	assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){48, usual.rlim_max}), 0);

	AUTO(tree_walk) struct tree_walk walk = tree_walk_at(dir, "d", "");

	while (tree_walk_next(&walk)) {
		if (walk.type == DT_DIR)
			tree_walk_enter(&walk);
		else
			files += faccessat(walk.dir, walk.name, F_OK, 0) == 0;
	}
	assert_int_equal(setrlimit(RLIMIT_NOFILE, &usual), 0);
	assert_int_equal(tree_walk_check(&walk), 0);
	assert_int_equal(files, 3000);
}

TEST(a_walk_does_not_climb_out_of_a_tree_that_was_moved)
{
	AUTO(tree_walk) struct tree_walk walk = tree_walk_at(dir, "d", "d");
	AUTO(mem) char *middle = NULL;

	make_deep_tree(40);
	while (tree_walk_next(&walk) && walk.type == DT_DIR) {
		if (walk.depth == 30)
			middle = text_copy(walk.path);
		tree_walk_enter(&walk);
	}
	assert_int_equal(renameat(dir, middle ? middle : "", dir, "moved"), 0);
	while (tree_walk_next(&walk))
		assert_true(walk.depth > 30);
	assert_int_equal(tree_walk_check(&walk), -1);
	assert_int_equal(errno, ESTALE);
}

#define IN_SCRATCH(test) cmocka_unit_test_setup_teardown(test, enter, leave)

int main(void)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(no_path_leads_out_of_the_directory),
		IN_SCRATCH(a_fifo_is_refused_without_waiting_for_a_writer),
		IN_SCRATCH(a_read_stops_at_its_limit),
		IN_SCRATCH(paths_may_be_longer_than_the_kernel_takes),
		IN_SCRATCH(a_save_replaces_a_link_and_not_its_target),
		IN_SCRATCH(a_walk_goes_in_order_and_follows_no_link),
		IN_SCRATCH(a_walk_names_a_closed_directory_and_goes_on),
		IN_SCRATCH(a_walk_of_any_depth_needs_few_descriptors),
		IN_SCRATCH(a_walk_does_not_climb_out_of_a_tree_that_was_moved),
		IN_SCRATCH(removal_minds_no_mode_and_follows_no_link),
		IN_SCRATCH(a_large_removal_stays_inside_its_tree_too),
		IN_SCRATCH(a_long_list_of_attributes_is_read_whole),
		IN_SCRATCH(a_copy_keeps_holes_mode_and_time),
		IN_SCRATCH(a_copy_keeps_user_attributes_but_not_those_of_overlayfs),
		IN_SCRATCH(a_program_gets_its_input_and_a_signal_shows_in_its_status),
	};

	return cmocka_run_group_tests(tests, drop_capabilities, NULL);
}
