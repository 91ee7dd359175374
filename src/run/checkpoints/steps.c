/* Only what differs between two checkpoints is restored, so a step costs what its turn changed. */
#include "run/checkpoints/steps.h"

#include <inttypes.h>
#include <string.h>

#include "base/failure.h"
#include "base/notice.h"
#include "base/path.h"
#include "checkpoint/rewinds.h"
#include "git/repository.h"
#include "run/checkpoints/compare.h"
#include "run/checkpoints/open.h"
#include "run/checkpoints/take.h"

#define KIND "checkpoint-figures"

struct step_ends {
	const struct checkpoint_store *store;
	struct checkpoint *old, *new; /* old is NULL for the state before any work */
};

/* The node at an absolute path in an upper layer; or NULL. */
static struct tree_node *find_upper(const struct step_ends *ends, struct checkpoint *checkpoint,
				    const char *path)
{
	const struct layout *layout = &ends->store->session->layout;
	int layer = layout_overlay_for(layout, path);
	struct tree_node *node = checkpoint_layer(checkpoint, (size_t)layer, "upper");
	AUTO(mem) char *names = text_copy(path_below(path, layout->layers.items[layer].root));

	for (char *rest = names, *name; node && *names && (name = strsep(&rest, "/"));)
		node = tree_load(node, &ends->store->content) < 0 ? NULL : tree_find(node, name);
	return node;
}

static bool moves_refs(const struct step_ends *ends)
{
	static const char *const names[] = {"HEAD", "refs", "packed-refs", "reftable"};

	ARRAY_EACH(repository, &ends->store->session->repositories) {
		for (size_t i = 0; i < LENGTH(names); i++) {
			AUTO(mem)
			char *path = path_join(i ? repository->common_dir : repository->git_dir,
					       names[i]);

			if (tree_differs(find_upper(ends, ends->old, path),
					 find_upper(ends, ends->new, path), NULL,
					 &ends->store->content))
				return true;
		}
	}
	return false;
}

/* Most turns of a conversation change no file, and this says so without restoring anything. */
static bool may_differ(const struct step_ends *ends)
{
	const struct layout *layout = &ends->store->session->layout;

	if (!ends->old)
		return true;
	ARRAY_EACH(layer, &layout->layers) {
		size_t index = (size_t)(layer - layout->layers.items);

		if (layer->kind == LAYER_OVERLAY &&
		    tree_differs(checkpoint_layer(ends->old, index, "upper"),
				 checkpoint_layer(ends->new, index, "upper"), ".git",
				 &ends->store->content))
			return true;
	}
	return false;
}

static int count_step(struct turn_step *step, const struct step_ends *ends, struct error *err)
{
	const struct checkpoint_restoring old_side = {ends->store,
						      ends->old ? ends->old : ends->new, !ends->old,
						      ends->new, OTHER_IS_COMPARED};
	const struct checkpoint_restoring new_side = {ends->store, ends->new, false, ends->old,
						      OTHER_IS_COMPARED};
	AUTO(session) struct session old = SESSION_INIT;
	AUTO(session) struct session new = SESSION_INIT;
	AUTO(changes) struct changes changes = {0};

	if ((ends->old && checkpoint_open(ends->old, ends->store, err) < 0) ||
	    checkpoint_open(ends->new, ends->store, err) < 0)
		return -1;
	step->moves_refs = moves_refs(ends);
	if (may_differ(ends)) {
		if (open_restored(&old, &old_side, OPENED_FILES, err) < 0 ||
		    open_restored(&new, &new_side, OPENED_FILES, err) < 0 ||
		    compare_states(&changes, &old, &new, err) < 0)
			return -1;
		figures_count(&step->figures, &changes, true);
	}
	if (failure_check(err) < 0)
		return -1;
	step->figures.has_changes = true;
	return 0;
}

static char *figures_file(const struct checkpoint *checkpoint)
{
	return text_format(CHECKPOINTS_DIR "/figures/%" PRIu64, checkpoint->number);
}

static bool recall(struct turn_step *step, const struct session *session)
{
	AUTO(mem) char *file = figures_file(step->checkpoint);
	AUTO(table) struct table table = {0};
	struct error ignored;

	if (table_load(&table, session, file, KIND, &ignored) <= 0)
		return false;
	step->figures = (struct figures){.has_changes = true};
	step->figures.files = table_number(&table);
	step->figures.added = table_number(&table);
	step->figures.removed = table_number(&table);
	step->moves_refs = table_number(&table);
	return true;
}

static void remember(const struct turn_step *step, const struct session *session)
{
	AUTO(mem) char *file = figures_file(step->checkpoint);
	AUTO(bytes) struct bytes out = {0};
	struct error ignored;

	table_begin(&out, KIND);
	table_put_number(&out, step->figures.files);
	table_put_number(&out, step->figures.added);
	table_put_number(&out, step->figures.removed);
	table_put_number(&out, step->moves_refs);
	/* It only saves time, and a file that is torn fails its checksum. */
	best_effort(table_save_unsynced(session, file, &out, &ignored));
}

/* Gives -1 only for a fault that the next step would meet too. */
static int tell_of_failure(const char *name, struct error *err)
{
	if (err->code && !error_is_full(err))
		return -1;
	notice("what changed up to %s is not known: %s", name, err->message);
	return 0;
}

static int add_stored_steps(struct turn_steps *steps, const struct session *session,
			    struct error *err)
{
	AUTO(checkpoint_store) struct checkpoint_store store = CHECKPOINT_STORE_INIT;
	AUTO(rewinds) struct rewinds rewinds = {0};
	struct checkpoint *before = NULL;

	if (rewinds_load(&rewinds, session, err) < 0)
		return -1;
	ARRAY_EACH(checkpoint, &steps->checkpoints) {
		struct turn_step *step = ARRAY_PUSH(steps);
		AUTO(mem) char *name = text_format("@%" PRIu64, checkpoint->number);

		step->checkpoint = checkpoint;
		step->is_taken_back = checkpoint->kind != CHECKPOINT_REWIND &&
				      rewinds_have(&rewinds, checkpoint->number);
		if (!recall(step, session)) {
			if (checkpoint_store_open(&store, session, err) == 0 &&
			    count_step(step, &(struct step_ends){&store, before, checkpoint},
				       err) == 0)
				remember(step, session);
			else if (tell_of_failure(name, err) < 0)
				return -1;
		}
		if (before)
			checkpoint_close(before);
		before = checkpoint;
	}
	return 0;
}

int turn_steps_read(struct turn_steps *steps, const struct session *session, struct error *err)
{
	AUTO(checkpoint_draft) struct checkpoint_draft now = CHECKPOINT_DRAFT_INIT;

	if (checkpoints_load(&steps->checkpoints, session, err) < 0 ||
	    add_stored_steps(steps, session, err) < 0)
		return -1;
	if (session_is_held(session))
		return 0;

	size_t count = steps->checkpoints.count;
	struct step_ends ends = {&now.store, count ? &steps->checkpoints.items[count - 1] : NULL,
				 &now.checkpoint};
	struct turn_step *step = ARRAY_PUSH(steps);

	if (take_glimpse(&now, session, err) == 0 && count_step(step, &ends, err) == 0)
		return 0;
	return tell_of_failure("now", err);
}

void turn_steps_cleanup(struct turn_steps *steps)
{
	free(steps->items);
	checkpoints_cleanup(&steps->checkpoints);
}
