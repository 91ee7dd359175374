#include "policy/references/trail.h"

#include <string.h>
#include <sys/stat.h>

#include "base/escape.h"
#include "base/failure.h"
#include "base/fs/fs.h"
#include "base/path.h"
#include "config/conf.h"
#include "config/secrets/projects.h"
#include "policy/program_paths.h"

enum {
	MOST_FILES = 500, /* each is a mount */
	TEXT_LIMIT = 64 << 20,
	HEAD_SIZE = 256,
};

void trail_add(struct trail *trail, const struct lead *lead)
{
	*ARRAY_PUSH(trail) =
		(struct lead){text_copy(lead->path), text_copy_optional(lead->named_by), lead->use,
			      lead->stake, text_copy_optional(lead->fence)};
}

static void add_names(struct trail *trail, const struct names *names, const struct lead *from)
{
	bool is_start_up = from->stake == STAKE_COMFORT && from->use == USE_SOURCED;

	ARRAY_EACH(name, names) {
		/* A function or an array may stand between such a name and its "source". */
		enum use use =
			is_start_up && names_has_shell_ending(name->path) ? USE_SOURCED : name->use;

		if (!is_start_up || use == USE_SOURCED)
			trail_add(trail, &(struct lead){name->path, from->path, use, from->stake,
							from->fence});
	}
}

static void add_variables(struct trail *trail, const char *text, const char *file)
{
	AUTO(strings) struct strings names = {0};
	AUTO(strings) struct strings secrets = {0};

	names_of_variables(text, &names, &secrets);
	ARRAY_EACH(name, &names)
		setting_list_add(&trail->references->variables,
				 strings_contain(&secrets, *name) ? "secret" : "env", *name, file);
}

void trail_add_command(struct trail *trail, const char *command, const char *file)
{
	const struct naming naming = {trail->draft->layout->home, file, file, &trail->variables};
	AUTO(names) struct names names = {0};

	names_in_shell(command, &naming, &names);
	add_names(trail, &names, &(struct lead){.path = (char *)file, .stake = STAKE_GUARD});
}

static char *display(const struct trail *trail, const char *path)
{
	return escape_path(trail->draft->layout->home, path);
}

static void warn(const struct trail *trail, const struct lead *lead, const char *target)
{
	if (lead->stake != STAKE_GUARD || !lead->named_by)
		return;

	AUTO(mem) char *name = display(trail, target);
	AUTO(mem) char *named_by = display(trail, lead->named_by);

	strings_take(
		trail->draft->warnings,
		text_format("%s names %s, which is not shown; in the config, \"ro = %s\" shows "
			    "it, and \"hide = %s\" ends this notice",
			    named_by, name, name, name));
}

static bool is_unreviewed(const struct draft *draft, const char *path)
{
	const struct draft_rule *item = draft_rule_for(draft, path);

	return path_below(path, draft->layout->workspace) ||
	       (item && item->rule.access == ACCESS_RW);
}

static bool may_be_followed(const struct trail *trail, const struct lead *lead,
			    const struct route *route)
{
	ARRAY_EACH(hop, &route->hops)
		if (is_unreviewed(trail->draft, hop->path))
			return false;
	if (lead->fence && !path_below(route->target, lead->fence))
		return false;
	return (S_ISREG(route->mode) || S_ISDIR(route->mode)) &&
	       !is_unreviewed(trail->draft, route->target);
}

/* Gives whether the target is shown afterwards. */
static bool show(struct trail *trail, const struct lead *lead, const char *target)
{
	struct strings *origins = &trail->references->origins;
	AUTO(mem) char *named_by = display(trail, lead->named_by);
	struct error ignored;

	strings_take(origins, text_format("named by %s", named_by));
	/* The caller says so if the rule is refused. */
	best_effort(draft_add(trail->draft,
			      &(struct request){ACCESS_RO, lead->path, RANK_DERIVED,
						origins->items[origins->count - 1]},
			      &ignored));
	return draft_shows(trail->draft, target);
}

static void note_reference(struct trail *trail, const struct lead *lead, const char *target,
			   enum file_kind kind, const struct bytes *text)
{
	struct reference reference = {text_copy(target), kind_syntax(kind, target, lead->use),
				      NULL};
	AUTO(secrets) struct secrets found = {0};

	if (lead->stake == STAKE_GUARD)
		secrets_find(text, (struct secret_search){.syntax = reference.syntax}, &found);
	if (found.count > 0)
		reference.secret = text_copy(found.items[0].name);
	*ARRAY_PUSH(trail->references) = reference;
}

static void follow_text(struct trail *trail, const struct lead *lead, const char *target,
			enum file_kind kind, const struct bytes *text)
{
	const struct layout *layout = trail->draft->layout;
	const struct naming naming = {layout->home, lead->path, target, &trail->variables};
	AUTO(names) struct names names = {0};
	AUTO(bytes) struct bytes own = {0};

	/* Other projects' servers are not for this one. */
	if (kind == KIND_SETTINGS && strstr(bytes_text(text), "\"projects\"")) {
		projects_keep_own(text, layout, &own);
		text = &own;
	}
	kind_find_names(kind, bytes_text(text), &naming, &names);
	if (lead->stake == STAKE_GUARD && kind != KIND_SETTINGS && kind != KIND_INSTRUCTIONS &&
	    !text_ends_with(target, ".json"))
		names_of_data(bytes_text(text), &naming, &names);
	add_names(trail, &names, lead);
	if (lead->stake == STAKE_GUARD && kind != KIND_INSTRUCTIONS)
		add_variables(trail, bytes_text(text), lead->path);
}

/* A toolchain's own scripts are many and long, and name nothing that is not shown with them. */
static bool is_installed(const struct draft_rule *item, const struct lead *lead, const char *target)
{
	if (item->rule.system || strstr(target, "/node_modules/") ||
	    strstr(target, "/site-packages/"))
		return true;
	return lead->stake == STAKE_COMFORT && item->rule.access == ACCESS_SCRATCH;
}

static void read_head(const char *path, char head[HEAD_SIZE])
{
	AUTO(fd) int file = fs_open_file(AT_FDCWD, path);

	memset(head, 0, HEAD_SIZE);
	if (could_read(file, path))
		could_read(fd_read(file, head, HEAD_SIZE - 1), path);
}

static void visit_file(struct trail *trail, const struct lead *lead, const struct route *route)
{
	const char *target = route->target;
	const struct draft_rule *item = draft_rule_for(trail->draft, target);
	bool was_shown = draft_shows(trail->draft, target);
	AUTO(bytes) struct bytes text = {0};
	char head[HEAD_SIZE];

	if (was_shown && lead->named_by)
		program_paths_add_links(trail->draft, route);
	if (lead->named_by ? was_shown && is_installed(item, lead, target) : !was_shown)
		return;
	read_head(target, head);

	enum file_kind kind = lead->named_by ? kind_of_named(target, route->mode, head, lead->use)
					     : kind_of_followed(target, head);

	if (!was_shown && (kind == KIND_DATA || !show(trail, lead, target))) {
		warn(trail, lead, target);
		return;
	}
	if (kind == KIND_BINARY || text_after(head, "#!"))
		program_paths_add_needs(trail->draft, target, kind == KIND_BINARY);
	if (kind == KIND_BINARY || kind == KIND_DATA)
		return;
	/* A text that is too large to be searched for secrets stops the run later. */
	could_read(fs_read(AT_FDCWD, target, TEXT_LIMIT, &text), target);
	if (!was_shown ||
	    (lead->named_by && lead->stake == STAKE_GUARD && kind != KIND_INSTRUCTIONS))
		note_reference(trail, lead, target, kind, &text);
	follow_text(trail, lead, target, kind, &text);
}

static void visit_dir(struct trail *trail, const struct lead *lead, const char *target)
{
	bool holds_ours = path_below(trail->draft->layout->home, target) ||
			  path_below(trail->draft->layout->workspace, target);
	const struct draft_rule *item = draft_rule_for(trail->draft, target);
	bool is_there =
		draft_shows(trail->draft, target) || (item && text_equal(item->rule.path, target) &&
						      item->rule.access == ACCESS_PRIVATE);

	/* A module's name may also be that of a directory. */
	if (holds_ours || (lead->use != USE_PACKAGES && lead->use != USE_ARGUMENT))
		return;
	if (is_there)
		return;
	if (lead->use != USE_PACKAGES || program_paths_is_too_wide(trail->draft, target) ||
	    !show(trail, lead, target))
		warn(trail, lead, target);
}

static void visit(struct trail *trail, const struct lead *lead)
{
	AUTO(route) struct route route = {0};

	route_find(&route, lead->path, trail->draft->layout->home);

	const struct draft_rule *item = draft_rule_for(trail->draft, route.target);
	bool is_hidden = item && item->rule.access == ACCESS_HIDE;

	if (!may_be_followed(trail, lead, &route) || strings_contain(&trail->visited, lead->path))
		return;
	strings_add(&trail->visited, lead->path);
	/* A guard names ~/.ssh in order to forbid it. */
	if (is_hidden && item->rank == RANK_BUILT_IN && lead->use != USE_ARGUMENT)
		warn(trail, lead, route.target);
	if (is_hidden)
		return;
	if (S_ISREG(route.mode) && (route.mode & S_IXUSR) &&
	    (lead->use == USE_RUN || lead->use == USE_ARGUMENT))
		program_paths_add_installation(trail->draft, lead->path, route.target);
	if (S_ISDIR(route.mode))
		visit_dir(trail, lead, route.target);
	else
		visit_file(trail, lead, &route);
}

void trail_follow(struct trail *trail)
{
	for (size_t i = 0; i < trail->count; i++) {
		/* The list moves as it grows. */
		const struct lead lead = trail->items[i];

		if (trail->visited.count >= MOST_FILES) {
			AUTO(mem) char *name = display(trail, lead.path);

			strings_take(
				trail->draft->warnings,
				text_format("your settings name over %d files; %s and later ones "
					    "are not shown unless a rule shows their directory",
					    MOST_FILES, name));
			return;
		}
		visit(trail, &lead);
	}
}

void trail_cleanup(struct trail *trail)
{
	ARRAY_EACH(lead, trail) {
		free(lead->path);
		free(lead->named_by);
		free(lead->fence);
	}
	free(trail->items);
	strings_cleanup(&trail->visited);
	strings_cleanup(&trail->variables);
}
