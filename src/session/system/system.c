/* All in the upper directory is the agent's, dpkg's database included. */
#include "session/system/system.h"

#include <dirent.h>
#include <fnmatch.h>

#include "base/failure.h"
#include "base/fd.h"
#include "base/fs/remove.h"
#include "base/fs/tree_walk.h"
#include "base/path.h"
#include "session/system/packages.h"

enum {
	FILES_NAMED = 100
};

/* What people install by hand comes first. */
static const char *const first_places[] = {"/usr/local", "/opt"};

/* What package managers and their triggers keep for themselves. Each covers what lies below. */
static const char *const bookkeeping[] = {
	"/etc/*-",
	"/etc/.pwd.lock",
	"/etc/alternatives",
	"/etc/ld.so.cache",
	"/etc/rc?.d",
	"/root/.cache",
	"/root/.npm",
	"/usr/share/info/dir*",
	"/var/cache",
	APT_STATE,
	DPKG_DIR,
	"/var/lib/systemd",
	"/var/lib/ucf",
	"/var/log",
};

static bool is_bookkeeping(const char *path)
{
	for (size_t i = 0; i < LENGTH(bookkeeping); i++)
		if (fnmatch(bookkeeping[i], path, FNM_PATHNAME) == 0)
			return true;
	return text_equal(path_name(path), "__pycache__");
}

static bool is_first_place(const char *path)
{
	for (size_t i = 0; i < LENGTH(first_places); i++)
		if (text_equal(path, first_places[i]))
			return true;
	return false;
}

static void read_packages(struct packages *packages, int dir, const char *path)
{
	could_read(packages_read(packages, dir, path), path);
}

static void add_package(struct strings *list, const struct package *package, const char *native)
{
	char *word = package_word(package, native);

	if (word)
		strings_take(list, word);
}

static void compare_packages(struct system_changes *changes, int session)
{
	AUTO(packages) struct packages base = {0};
	AUTO(packages) struct packages now = {0};
	AUTO(packages) struct packages marks = {0};

	read_packages(&now, session, SYSTEM_UPPER DPKG_STATUS);
	if (now.count == 0)
		return;
	read_packages(&base, session, SYSTEM_BASE);
	read_packages(&marks, session, SYSTEM_UPPER APT_STATE "/extended_states");

	const char *native = packages_native_arch(&base);

	ARRAY_EACH(package, &now) {
		const struct package *before = packages_find(&base, package->name, package->arch);
		/* apt files a package for all architectures under the native one. */
		const char *arch = text_equal(package->arch, "all") ? native : package->arch;
		const struct package *mark = packages_find(&marks, package->name, arch);

		if (!package_is_present(package) || package_is_same(package, before))
			continue;
		add_package(package_is_present(before) ? &changes->upgraded : &changes->installed,
			    package, native);
		if (!mark || !mark->is_automatic)
			add_package(&changes->requested, package, native);
	}
	ARRAY_EACH(package, &base)
		if (package_is_present(package) &&
		    !package_is_present(packages_find(&now, package->name, package->arch)))
			add_package(&changes->removed, package, native);
}

/* Only the packages that the session unpacked have a list in the upper directory. */
static void list_packaged_files(int session, struct strings *paths)
{
	AUTO(fd) int info = fs_open_dir(session, SYSTEM_UPPER DPKG_DIR "/info");

	could_read(packages_list_files(info, "/", paths), "the lists of the session's packages");
}

/* A package may list /bin/tool, where /bin leads to /usr/bin. */
static bool is_packaged(const struct strings *packaged, const char *path)
{
	const char *unmerged = text_after(path, "/usr");

	return strings_search(packaged, path) || (unmerged && strings_search(packaged, unmerged));
}

static void find_files(struct system_changes *changes, int upper, const char *top,
		       const struct strings *packaged)
{
	AUTO(tree_walk) struct tree_walk walk = tree_walk_below(upper, top + 1, top);
	bool packages_removed_files = changes->removed.count + changes->upgraded.count > 0;

	while (tree_walk_next(&walk)) {
		bool is_whiteout = walk.type == DT_CHR;

		if (is_bookkeeping(walk.path) || is_first_place(walk.path))
			continue;
		if (walk.type == DT_DIR) {
			tree_walk_enter(&walk);
			continue;
		}
		if ((is_whiteout && packages_removed_files) || is_packaged(packaged, walk.path))
			continue;
		if (changes->file_count++ < FILES_NAMED)
			strings_add(&changes->files, walk.path);
	}
	could_read(tree_walk_check(&walk), "the session's system files");
}

void system_changes_read(struct system_changes *changes, const struct session *session)
{
	int dir = session_lasting(session)->fd;
	AUTO(fd) int upper = fs_open_dir(dir, SYSTEM_UPPER);
	AUTO(strings) struct strings packaged = {0};

	if (!could_read(upper, "the session's system files"))
		return;
	compare_packages(changes, dir);
	list_packaged_files(dir, &packaged);
	for (size_t i = 0; i < LENGTH(first_places); i++)
		find_files(changes, upper, first_places[i], &packaged);
	find_files(changes, upper, "/", &packaged);
}

bool system_changes_are_empty(const struct system_changes *changes)
{
	return changes->installed.count + changes->upgraded.count + changes->removed.count +
		       changes->file_count ==
	       0;
}

void system_changes_cleanup(struct system_changes *changes)
{
	strings_cleanup(&changes->installed);
	strings_cleanup(&changes->upgraded);
	strings_cleanup(&changes->removed);
	strings_cleanup(&changes->requested);
	strings_cleanup(&changes->files);
}

bool system_is_changed(const struct session *session)
{
	AUTO(system_changes) struct system_changes changes = {0};

	system_changes_read(&changes, session);
	return !system_changes_are_empty(&changes) || failure_is_noted();
}

void system_drop(const struct session *session)
{
	best_effort(remove_tree(session->fd, SYSTEM_DIR)); /* expiry removes the rest */
}
