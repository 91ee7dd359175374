#include "sandbox/root/mount_plan.h"

#include "base/fs/fs.h"
#include "base/path.h"
#include "sandbox/root/identity.h"

/* A rule for the same path takes the place of one of these. */
static const struct place fixed_parts[] = {
	{.path = "/dev", .kind = PLACE_DEV},
	{.path = "/dev/shm", .kind = PLACE_TMPFS, .mode = 01777},
	{.path = "/proc", .kind = PLACE_PROC},
	{.path = "/run", .kind = PLACE_TMPFS, .mode = 0755},
	{.path = "/sys", .kind = PLACE_BIND},
	{.path = "/tmp", .kind = PLACE_TMPFS, .mode = 01777},
	{.path = "/var/tmp", .kind = PLACE_TMPFS, .mode = 01777},
};

static const struct sandbox_layer host_only;

bool place_shows_host(const struct place *place)
{
	return place && (place->kind == PLACE_OVERLAY || place->kind == PLACE_BIND);
}

bool place_layer_paths_on_host(const struct place *place)
{
	return S_ISDIR(place->host_mode) && !place->layer->without_host;
}

bool place_is_dir(const struct place *place)
{
	if (place->kind == PLACE_BIND || place->kind == PLACE_COVER || place->kind == PLACE_COPY)
		return S_ISDIR(place->host_mode);
	return place->kind != PLACE_IDENTITY;
}

static bool is_for_real(const struct place *place)
{
	return place->rule && place->rule->access == ACCESS_RW;
}

bool place_needs_guard(const struct place *place)
{
	if (!place->holder || !is_for_real(place->holder))
		return false;
	if (!place->rule)
		return place->overrules;
	return place->rule->access == ACCESS_HIDE || place->rule->access == ACCESS_RO;
}

static bool is_shown_already(const struct place *place)
{
	return place_shows_host(place->holder) && !place->hidden;
}

static enum place_kind kind_for_hide(struct place *place)
{
	struct place *holder = place->holder;

	if (!is_shown_already(place))
		return PLACE_NOTHING;
	if (holder->is_tree)
		return PLACE_WHITEOUT;
	if (holder->kind == PLACE_OVERLAY)
		return place_layer_paths_on_host(holder) ? PLACE_WHITEOUT : PLACE_NOTHING;
	if (!place->host_mode)
		return PLACE_NOTHING;
	if (!holder->rule || is_for_real(holder))
		return PLACE_COVER;
	holder->kind = PLACE_OVERLAY;
	return PLACE_WHITEOUT;
}

static enum place_kind kind_for_host_path(const struct place *place)
{
	if (!place->host_mode)
		return PLACE_NOTHING;
	if (S_ISLNK(place->host_mode))
		return is_shown_already(place) && !place->holder->is_tree ? PLACE_NOTHING
									  : PLACE_COPY;
	if (is_for_real(place) || S_ISREG(place->host_mode))
		return PLACE_BIND;
	/* A read-only bind would still let a socket or a FIFO through; an overlay does not. */
	if (!S_ISDIR(place->host_mode))
		return PLACE_NOTHING;
	return place->rule->system ? PLACE_BIND : PLACE_OVERLAY;
}

static enum place_kind kind_for_writable(struct place *place, const struct sandbox *sandbox)
{
	const struct layer *layer = &sandbox->layout->layers.items[place->rule->layer];

	if (!text_equal(layer->root, place->path)) {
		bool is_file = S_ISREG(place->host_mode) || S_ISLNK(place->host_mode);

		return place->hidden && is_file ? PLACE_COPY : PLACE_NOTHING;
	}
	place->layer = &sandbox->layers[place->rule->layer];
	place->mode = 0700;
	if (layer->kind == LAYER_OVERLAY)
		return PLACE_OVERLAY;
	return place->layer->upper ? PLACE_PRIVATE : PLACE_TMPFS;
}

/* The host has no mount point for it, so its directory must be an overlay, whose shim has one. */
static enum place_kind kind_for_addition(const struct place *place)
{
	if (!place->holder->rule || is_for_real(place->holder))
		return PLACE_NOTHING;
	place->holder->kind = PLACE_OVERLAY;
	return place->kind;
}

static enum place_kind kind_for_fixed_part(const struct place *place)
{
	const struct place *holder = place->holder;

	if (place->is_added && !place->host_mode && place_shows_host(holder))
		return kind_for_addition(place);

	if (!place->host_mode && (place->kind == PLACE_BIND || place_shows_host(holder)))
		return PLACE_NOTHING;
	/* Whoever works on /etc itself means the real files. */
	if (place->kind == PLACE_IDENTITY && !place->overrules && place_shows_host(holder) &&
	    holder->rule->access != ACCESS_RO)
		return PLACE_NOTHING;
	return place->kind;
}

/* The shim of a tree has room for anything, whatever the host has there. */
static enum place_kind kind_for_fixed_part_in_tree(const struct place *place)
{
	if (place->kind == PLACE_BIND && !place->host_mode)
		return PLACE_NOTHING;
	return place->is_editable ? PLACE_COPY : place->kind;
}

static enum place_kind kind_for(struct place *place, const struct sandbox *sandbox)
{
	if (place->is_tree)
		return PLACE_OVERLAY;
	if (!place->rule && place->holder && place->holder->is_tree)
		return kind_for_fixed_part_in_tree(place);
	if (!place->rule)
		return kind_for_fixed_part(place);
	if (place->rule->access == ACCESS_HIDE)
		return kind_for_hide(place);
	return place->rule->layer < 0 ? kind_for_host_path(place)
				      : kind_for_writable(place, sandbox);
}

static void find_holder(struct plan *plan, struct place *place)
{
	for (struct place *above = place; above > plan->items;) {
		above--;
		if (above->kind == PLACE_NOTHING || !path_below(place->path, above->path))
			continue;
		place->hidden = above->kind == PLACE_WHITEOUT;
		place->holder = place->hidden ? above->holder : above;
		return;
	}
}

/* The rule's own type is not used: a stored layout may be older than what the host has now. */
static int look_at_host(struct place *place, const struct layout *layout, struct error *err)
{
	const struct rule *rule = place->rule;
	struct entry entry;

	if (rule && (rule->access == ACCESS_PRIVATE || layout_is_copied(layout, rule)))
		return 0;
	/* Most hides lie in the private home, where the host has nothing to hide. */
	if (rule && rule->access == ACCESS_HIDE && !place_shows_host(place->holder))
		return 0;
	if (fs_stat(AT_FDCWD, place->source ? place->source : place->path, &entry) < 0 &&
	    errno != EACCES)
		return error_errno(err, "cannot look at %s", place->path);
	place->host_mode = entry.mode;
	return 0;
}

static void add_fixed_part(struct plan *plan, const struct layout *layout, struct place part)
{
	const struct rule *rule = layout_rule_for(layout, part.path);

	if (!rule || !text_equal(rule->path, part.path) || part.overrules)
		*ARRAY_PUSH(plan) = part;
}

static int compare_places(const void *a, const void *b)
{
	return path_compare(((const struct place *)a)->path, ((const struct place *)b)->path);
}

static const struct sandbox_file *find_given(const struct sandbox *sandbox, const char *path)
{
	for (size_t i = 0; i < sandbox->file_count; i++)
		if (text_equal(sandbox->files[i].path, path))
			return &sandbox->files[i];
	return NULL;
}

int plan_make(struct plan *plan, const struct sandbox *sandbox, struct error *err)
{
	const struct layout *layout = sandbox->layout;

	ARRAY_EACH(rule, &layout->rules) {
		const struct sandbox_file *file = find_given(sandbox, rule->path);

		if ((!file || !file->overrules) &&
		    !strings_search(&sandbox->system.replaced, rule->path))
			*ARRAY_PUSH(plan) = (struct place){.path = rule->path, .rule = rule};
	}
	ARRAY_EACH(tree, &sandbox->system.trees)
		*ARRAY_PUSH(plan) =
			(struct place){.path = tree->path, .layer = &tree->layer, .is_tree = true};
	for (size_t i = 0; i < LENGTH(fixed_parts); i++)
		add_fixed_part(plan, layout, fixed_parts[i]);
	for (size_t i = 0; i < IDENTITY_COUNT; i++)
		if (!find_given(sandbox, identity_paths[i]))
			add_fixed_part(
				plan, layout,
				(struct place){.path = identity_paths[i], .kind = PLACE_IDENTITY});
	for (size_t i = 0; i < sandbox->file_count; i++)
		add_fixed_part(plan, layout,
			       (struct place){.path = sandbox->files[i].path,
					      .kind = PLACE_IDENTITY,
					      .content = &sandbox->files[i].content,
					      .mode = sandbox->files[i].is_program ? 0111 : 0,
					      .is_added = sandbox->files[i].is_added,
					      .is_editable = sandbox->files[i].is_editable,
					      .overrules = sandbox->files[i].overrules});
	for (size_t i = 0; i < sandbox->bind_count; i++)
		add_fixed_part(plan, layout,
			       (struct place){.path = sandbox->binds[i].path,
					      .kind = PLACE_BIND,
					      .source = sandbox->binds[i].source,
					      .is_writable = sandbox->binds[i].is_writable});
	mem_sort(plan->items, plan->count, sizeof(*plan->items), compare_places);
	ARRAY_EACH(place, plan) {
		if (!place->is_tree)
			place->layer = &host_only;
		find_holder(plan, place);
		if (look_at_host(place, layout, err) < 0)
			return -1;
		place->kind = kind_for(place, sandbox);
	}
	return 0;
}

void plan_cleanup(struct plan *plan)
{
	free(plan->items);
	*plan = (struct plan){0};
}
