#include "sandbox/root/overlay.h"

#include <libmount.h>
#include <sys/mount.h>
#include <unistd.h>

#include "base/fs/fs.h"
#include "base/path.h"
#include "sandbox/remedy.h"
#include "sandbox/root/shim.h"

/* Layers are named by descriptor, because the option syntax cannot carry every path. */
struct stack {
	int lowers[8]; /* from the top: five of the layer's own, two shims, the host */
	size_t count;
	int upper, work;
};

#define STACK_INIT ((struct stack){.upper = -1, .work = -1})

static void stack_cleanup(struct stack *stack)
{
	while (stack->count > 0)
		fd_cleanup(&stack->lowers[--stack->count]);
	fd_cleanup(&stack->upper);
	fd_cleanup(&stack->work);
}

static int stack_add(struct stack *stack, int fd)
{
	if (fd >= 0)
		stack->lowers[stack->count++] = fd;
	return fd < 0 ? -1 : 0;
}

static void stack_options(const struct stack *stack, struct bytes *options)
{
	char path[FD_PATH_SIZE];

	/* Without userxattr the mount succeeds, and removing a directory later gives EIO. */
	bytes_add_text(options, "nosuid,nodev,userxattr,lowerdir=");
	for (size_t i = 0; i < stack->count; i++)
		bytes_printf(options, "%s%s", i ? ":" : "", fd_path(stack->lowers[i], path));
	if (stack->upper < 0) {
		bytes_add_text(options, ",ro");
		return;
	}
	bytes_printf(options, ",volatile,upperdir=%s", fd_path(stack->upper, path));
	bytes_printf(options, ",workdir=%s", fd_path(stack->work, path));
}

static int stack_mount(const struct stack *stack, int point)
{
	char path[FD_PATH_SIZE];
	/*
	 * The path ends in "/." so that the /proc link is followed, whichever system call libmount
	 * picks.
	 */
	AUTO(mem) char *target = path_join(fd_path(point, path), ".");
	AUTO(bytes) struct bytes options = {0};
	struct libmnt_context *context = mnt_new_context();

	stack_options(stack, &options);
	/*
	 * Unless it is told otherwise, libmount goes by the uid and not by capabilities, and tries
	 * a mount that was refused once more, read-only.
	 */
	if (!context || mnt_context_force_unrestricted(context) < 0 ||
	    mnt_context_disable_canonicalize(context, 1) < 0 ||
	    mnt_context_disable_helpers(context, 1) < 0 ||
	    mnt_context_disable_mtab(context, 1) < 0 ||
	    mnt_context_enable_rwonly_mount(context, 1) < 0 ||
	    mnt_context_set_source(context, "ephemeral") < 0 ||
	    mnt_context_set_fstype(context, "overlay") < 0 ||
	    mnt_context_set_target(context, target) < 0 ||
	    mnt_context_set_options(context, options.data) < 0)
		mem_exhausted();

	int result = mnt_context_mount(context);
	int code = mnt_context_get_syscall_errno(context);
	bool is_mounted = result == 0 && mnt_context_get_status(context) == 1;

	mnt_free_context(context);
	errno = code ? code : EINVAL;
	return is_mounted ? 0 : -1;
}

static int open_layer(const char *path)
{
	return fs_open(AT_FDCWD, path, O_PATH | O_DIRECTORY);
}

/*
 * The kernel refuses a lower layer that lies inside another, as a session's does when the state
 * directory is in the workspace. Behind an overlay of its own, the host is another filesystem.
 */
static int open_host_indirectly(int stage, const char *path)
{
	AUTO(stack) struct stack stack = STACK_INIT;
	AUTO(fd) int point = fs_make_dirs(stage, "host", 0700);

	if (point < 0 || stack_add(&stack, fs_make_dirs(stage, "empty", 0700)) < 0 ||
	    stack_add(&stack, open_layer(path)) < 0 || stack_mount(&stack, point) < 0)
		return -1;
	return fs_open(stage, "host", O_PATH);
}

static int add_own_lowers(struct stack *stack, const struct sandbox_layer *layer)
{
	for (size_t i = 0; i < LENGTH(layer->lowers); i++)
		if (layer->lowers[i] && stack_add(stack, open_layer(layer->lowers[i])) < 0)
			return -1;
	return 0;
}

static int add_shims(struct stack *stack, int stage, const struct plan *plan,
		     const struct place *place)
{
	bool hides = shim_is_needed(plan, place, SHIM_HIDES);

	/*
	 * An overlay needs two layers. Otherwise a shim is avoided: it gives files another st_dev.
	 */
	size_t layers = hides + place_layer_paths_on_host(place) + (place->layer->upper != NULL);

	for (size_t i = 0; i < LENGTH(place->layer->lowers); i++)
		layers += place->layer->lowers[i] != NULL;
	if ((layers < 2 || shim_is_needed(plan, place, SHIM_ADDS)) &&
	    stack_add(stack, shim_make(stage, plan, place, SHIM_ADDS)) < 0)
		return -1;
	if (hides || layers == 0)
		return stack_add(stack, shim_make(stage, plan, place, SHIM_HIDES));
	return 0;
}

/* The lowers of a tree hold copies of the host's entries, so a hide must cover those too. */
static int add_lowers(struct stack *stack, int stage, const struct plan *plan,
		      const struct place *place)
{
	const struct sandbox_layer *layer = place->layer;
	bool nested = false;

	if ((!place->is_tree && add_own_lowers(stack, layer) < 0) ||
	    add_shims(stack, stage, plan, place) < 0 ||
	    (place->is_tree && add_own_lowers(stack, layer) < 0))
		return -1;
	if (!place_layer_paths_on_host(place))
		return 0;
	for (size_t i = 0; i < LENGTH(layer->lowers); i++)
		nested |= layer->lowers[i] && path_below(layer->lowers[i], place->path);
	return stack_add(stack, nested ? open_host_indirectly(stage, place->path)
				       : open_layer(place->path));
}

int overlay_mount(int stage, const struct plan *plan, const struct place *place, int point,
		  struct error *err)
{
	AUTO(stack) struct stack stack = STACK_INIT;
	const struct sandbox_layer *layer = place->layer;

	if (add_lowers(&stack, stage, plan, place) < 0)
		return error_errno(err, "cannot prepare the layers of %s", place->path);
	if (layer->upper && ((stack.upper = open_layer(layer->upper)) < 0 ||
			     (stack.work = open_layer(layer->work)) < 0))
		return error_errno(err, "cannot open the layer %s", layer->upper);
	if (stack_mount(&stack, point) == 0)
		return 0;
	(void)error_errno(err, "cannot mount an overlay on %s", place->path);
	return remedy_for_overlay(err, place->path, layer->upper);
}

int overlay_mount_private(const struct sandbox_layer *layer, int point)
{
	AUTO(stack)
	struct stack stack = {.upper = open_layer(layer->upper), .work = open_layer(layer->work)};

	if (stack.upper < 0 || stack.work < 0 ||
	    stack_add(&stack, open_layer(layer->lowers[0])) < 0)
		return -1;
	return stack_mount(&stack, point);
}
