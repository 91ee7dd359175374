#include "run/system/host_upgrade.h"

#include <errno.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/notice.h"
#include "base/path.h"
#include "session/system/packages.h"
#include "session/system/system.h"

struct status_merge {
	struct packages base, own, host;
	struct bytes text;
	struct bytes mixed; /* " NAME" for each package whose files may come from two versions */
};

static void status_merge_cleanup(struct status_merge *merge)
{
	packages_cleanup(&merge->base);
	packages_cleanup(&merge->own);
	packages_cleanup(&merge->host);
	bytes_cleanup(&merge->text);
	bytes_cleanup(&merge->mixed);
}

static void merge_package(struct status_merge *merge, const struct package *package)
{
	const struct package *base = packages_find(&merge->base, package->name, package->arch);
	const struct package *own = packages_find(&merge->own, package->name, package->arch);
	const struct package *host = packages_find(&merge->host, package->name, package->arch);
	bool host_changed = !package_is_same(base, host), own_changed = !package_is_same(base, own);
	const struct package *taken = host_changed && !own_changed ? host : own;
	AUTO(mem) char *word = package_word(package, packages_native_arch(&merge->host));

	if (taken) {
		bytes_add(&merge->text, taken->stanza, taken->size);
		bytes_add_text(&merge->text, "\n\n");
	}
	if (host_changed && own_changed && !package_is_same(own, host) && word)
		bytes_printf(&merge->mixed, " %s", word);
}

static int merge_and_save(struct status_merge *merge, const struct session *session)
{
	ARRAY_EACH(package, &merge->own)
		merge_package(merge, package);
	ARRAY_EACH(package, &merge->host)
		if (!packages_find(&merge->own, package->name, package->arch))
			merge_package(merge, package);

	AUTO(fd) int dir = fs_make_dirs(session->fd, SYSTEM_UPPER DPKG_DIR, 0755);

	if (dir < 0 || fs_save(dir, "status", merge->text.data, merge->text.size) < 0 ||
	    fchmodat(dir, "status", 0644, 0) < 0)
		return -1;
	notice("the host's packages have changed since the last run, and the session has followed");
	notice_more(
		"if a dependency is missing now, run inside: sudo apt-get --fix-broken install");
	if (merge->mixed.size > 0)
		notice_more("both changed these; run inside: sudo apt-get install --reinstall%s",
			    merge->mixed.data);
	return 0;
}

static int read_if_there(struct packages *packages, int dir, const char *path)
{
	return packages_read(packages, dir, path) < 0 && fs_is_fault(errno) ? -1 : 0;
}

/* The new base comes last. After a kill before it, the same merge is made again. */
static int follow(const struct session *session, const struct session *earlier, const char *seed)
{
	AUTO(status_merge) struct status_merge merge = {0};
	AUTO(mem) char *status = text_format("%s" DPKG_STATUS, seed);
	AUTO(fd) int dir = fs_open_dir(session->fd, SYSTEM_DIR);

	if (read_if_there(&merge.host, AT_FDCWD, status) < 0 ||
	    read_if_there(&merge.base, earlier->fd, SYSTEM_BASE) < 0)
		return -1;
	if (bytes_equal(&merge.base.text, &merge.host.text))
		return 0;
	if (read_if_there(&merge.own, earlier->fd, SYSTEM_UPPER DPKG_STATUS) < 0 ||
	    (merge.own.count > 0 && merge_and_save(&merge, session) < 0))
		return -1;
	return fs_save(dir, path_name(SYSTEM_BASE), merge.host.text.data, merge.host.text.size);
}

int host_upgrade_follow(const struct session *session, const struct session *earlier,
			const char *seed, struct error *err)
{
	if (follow(session, earlier, seed) < 0)
		return error_errno(err, "cannot update the list of packages in %s/" SYSTEM_DIR,
				   session->path);
	return 0;
}
