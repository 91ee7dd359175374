#include "review/tui/generated.h"

#include <fnmatch.h>
#include <string.h>
#include <sys/param.h>

#include "base/path.h"
#include "git/attributes.h"
#include "git/repository.h"

#define LOCK_FILE "lock file"
#define GENERATED_FILE "generated file"

enum {
	HEAD_SIZE = 512
};

static const char *const lock_files[] = {
	"*.lock", "*.lockfile",	 "*.lock.hcl",		"*.lock.json",	     "Package.resolved",
	"go.sum", "go.work.sum", "npm-shrinkwrap.json", "package-lock.json", "pnpm-lock.yaml",
	NULL};

static const char *const generated_files[] = {
	"*.min.js", "*.min.css",      "*.js.map",	"*.css.map", "*.pb.go",
	"*.pb.cc",  "*.pb.h",	      "*_pb2.py",	"*_pb2.pyi", "*_pb2_grpc.py",
	"*.g.dart", "*.freezed.dart", "zz_generated.*", NULL};

static bool is_among(const struct change *change, const char *const *patterns)
{
	while (*patterns && fnmatch(*patterns, path_name(change->path), 0) != 0)
		patterns++;
	return *patterns != NULL;
}

static bool may_fold(const struct delta *delta)
{
	const struct change *change = delta->change;
	uint32_t mode = change->upper.mode ? change->upper.mode : change->host.mode;

	return S_ISREG(mode) && !(mode & 0111) && !change->sensitive && !change->conflict &&
	       !delta_is_rename(delta);
}

const char *generated_by_name(const struct delta *delta)
{
	if (!may_fold(delta))
		return NULL;
	if (is_among(delta->change, lock_files))
		return LOCK_FILE;
	return is_among(delta->change, generated_files) ? GENERATED_FILE : NULL;
}

static bool has_mark(const struct bytes *text)
{
	AUTO(mem) char *head = text_copy_n(bytes_text(text), MIN(text->size, (size_t)HEAD_SIZE));

	return strstr(head, "@generated") ||
	       (strcasestr(head, "generated") && strstr(head, "DO NOT EDIT"));
}

/* Gives 1 if the host's attributes call it generated, 0 if they deny it, and else -1. */
static int ask_attributes(const struct changes *changes, const struct change *change)
{
	AUTO(bytes) struct bytes name = {0};
	AUTO(strings) struct strings found = {0};

	if (change->git != GIT_NONE || !changes_in_workspace(changes, change) ||
	    !repository_of_workspace(changes->session))
		return -1;
	bytes_add_field(&name, changes_name(changes, change));
	attributes_find(changes->session->layout.workspace, &name, ATTRIBUTES("linguist-generated"),
			&found);
	return found.count > 0 ? !text_equal(attributes_value(found.items[0]), "false") : -1;
}

const char *generated_kind(const struct changes *changes, const struct delta *delta,
			   const struct comparison *comparison)
{
	if (!may_fold(delta) || comparison->form != FORM_TEXT)
		return NULL;

	int is_said = ask_attributes(changes, delta->change);
	const char *kind = generated_by_name(delta);

	if (is_said == 0)
		return NULL;
	if (kind)
		return kind;
	return is_said > 0 || has_mark(&comparison->before) ? GENERATED_FILE : NULL;
}
