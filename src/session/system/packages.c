#include "session/system/packages.h"

#include <errno.h>
#include <string.h>

#include "base/fs/fs.h"

#define ALPHANUMERIC "abcdefghijklmnopqrstuvwxyz0123456789"

enum {
	WORD_LIMIT = 200
};

static void read_field(char **field, const char *line, const char *end, const char *label)
{
	const char *value = text_after(line, label);

	if (value && !*field)
		*field = text_copy_n(value, (size_t)(end - value));
}

/* Gives the end of the stanza. */
static const char *read_stanza(struct package *package, const char *line)
{
	package->stanza = line;
	while (*line && *line != '\n') {
		const char *end = strchrnul(line, '\n');

		read_field(&package->name, line, end, "Package: ");
		read_field(&package->arch, line, end, "Architecture: ");
		read_field(&package->version, line, end, "Version: ");
		read_field(&package->status, line, end, "Status: ");
		if (text_after(line, "Auto-Installed: 1"))
			package->is_automatic = true;
		package->size = (size_t)(end - package->stanza);
		line = *end ? end + 1 : end;
	}
	if (!package->name)
		package->name = text_copy("");
	if (!package->arch)
		package->arch = text_copy("");
	return line;
}

static int compare_packages(const void *left, const void *right)
{
	const struct package *a = left, *b = right;
	int order = strcmp(a->name, b->name);

	return order ? order : strcmp(a->arch, b->arch);
}

void packages_parse(struct packages *packages)
{
	const char *at = bytes_text(&packages->text);

	for (at += strspn(at, "\n"); *at; at += strspn(at, "\n"))
		at = read_stanza(ARRAY_PUSH(packages), at);
	mem_sort(packages->items, packages->count, sizeof(*packages->items), compare_packages);
}

int packages_read(struct packages *packages, int dir, const char *path)
{
	if (fs_read(dir, path, PACKAGES_FILE_LIMIT, &packages->text) < 0)
		return -1;
	packages_parse(packages);
	return 0;
}

const struct package *packages_find(const struct packages *packages, const char *name,
				    const char *arch)
{
	const struct package key = {.name = (char *)name, .arch = (char *)arch};

	if (packages->count == 0)
		return NULL;
	return bsearch(&key, packages->items, packages->count, sizeof(key), compare_packages);
}

const char *packages_native_arch(const struct packages *packages)
{
	ARRAY_EACH(package, packages)
		if (text_equal(package->name, "dpkg"))
			return package->arch;
	return "";
}

int packages_list_files(int info, const char *prefix, struct strings *paths)
{
	AUTO(strings) struct strings names = {0};

	if (fs_list(info, &names) < 0)
		return -1;
	ARRAY_EACH(name, &names) {
		AUTO(bytes) struct bytes list = {0};
		size_t offset = 0;

		if (!text_ends_with(*name, ".list"))
			continue;
		if (fs_read(info, *name, PACKAGES_FILE_LIMIT, &list) < 0 && fs_is_fault(errno))
			return -1;
		for (const char *path; (path = bytes_next(&list, &offset, '\n'));)
			if (text_after(path, prefix))
				strings_add(paths, path);
	}
	strings_sort(paths);
	return 0;
}

void packages_cleanup(struct packages *packages)
{
	ARRAY_EACH(package, packages) {
		free(package->name);
		free(package->arch);
		free(package->version);
		free(package->status);
	}
	free(packages->items);
	bytes_cleanup(&packages->text);
}

bool package_is_present(const struct package *package)
{
	return package && package->status && !text_ends_with(package->status, " not-installed") &&
	       !text_ends_with(package->status, " config-files");
}

bool package_is_same(const struct package *a, const struct package *b)
{
	if (!package_is_present(a) || !package_is_present(b))
		return package_is_present(a) == package_is_present(b);
	return text_equal(a->version, b->version);
}

/* To apt, a hyphen at the start makes an option, and one at the end a removal. */
static bool is_plain(const char *text, const char *characters)
{
	size_t length = strlen(text);

	return length <= WORD_LIMIT && strspn(text, ALPHANUMERIC) > 0 &&
	       strspn(text, characters) == length && text[length - 1] != '-';
}

char *package_word(const struct package *package, const char *native)
{
	if (!is_plain(package->name, ALPHANUMERIC "+-."))
		return NULL;
	if (text_equal(package->arch, "all") || text_equal(package->arch, native))
		return text_copy(package->name);
	if (!is_plain(package->arch, ALPHANUMERIC "-"))
		return NULL;
	return text_format("%s:%s", package->name, package->arch);
}
