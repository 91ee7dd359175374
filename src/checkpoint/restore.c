#include "checkpoint/restore.h"

#include <string.h>

#include "base/clock.h"
#include "base/path.h"
#include "baseline/baseline.h"
#include "changes/settle/layers.h"
#include "checkpoint/evidence.h"
#include "session/moment.h"

#define LEFT_OUT_FILE "left-out"

struct restored_uppers {
	struct bytes originals;
	struct strings left_out;
};

static void restored_uppers_cleanup(struct restored_uppers *uppers)
{
	bytes_cleanup(&uppers->originals);
	strings_cleanup(&uppers->left_out);
}

static void note_node(const char *path, const struct tree_node *node, void *context)
{
	struct restored_uppers *uppers = context;

	if (node->flags & TREE_LEFT_OUT)
		strings_add(&uppers->left_out, path);
	else if (!(node->flags & TREE_WHITEOUT))
		baseline_put_row(
			&uppers->originals,
			&(struct baseline_row){.base = {.path = path, .entry = node->original}});
}

static int restore_uppers(const struct checkpoint_restoring *restoring,
			  const struct session *moment, int layers, struct error *err)
{
	AUTO(restored_uppers) struct restored_uppers uppers = {0};
	AUTO(bytes) struct bytes left_out = {0};
	const struct tree_restoring how = {&restoring->store->content, restoring->use_of_other,
					   note_node, &uppers};

	table_begin(&uppers.originals, BASELINE_FILE);
	for (size_t layer = 0; layer < moment->layout.layers.count; layer++) {
		struct tree_node *node = checkpoint_layer(restoring->checkpoint, layer, "upper");

		if (node &&
		    tree_restore(&how, node, checkpoint_layer(restoring->other, layer, "upper"),
				 layers, path_name(node->name),
				 moment->layout.layers.items[layer].root, err) < 0)
			return -1;
	}
	table_begin(&left_out, LEFT_OUT_FILE);
	table_put_strings(&left_out, &uppers.left_out);
	if (table_save_unsynced(moment, LEFT_OUT_FILE, &left_out, err) < 0)
		return -1;
	/* When the session first wrote to a file says which save of the host's it can have seen. */
	return restoring->checkpoint->was_running
		       ? table_save_unsynced(moment, ORIGINALS_FILE, &uppers.originals, err)
		       : 0;
}

static bool is_wanted(const struct checkpoint_restoring *restoring, const struct tree_node *node)
{
	if (!node->original.mode || text_ends_with(node->name, ".upper"))
		return false;
	if (text_equal(node->name, "git"))
		return restoring->use_of_other != OTHER_IS_COMPARED;
	return !restoring->is_without_work || text_after(node->name, "layers/");
}

static int restore_rest(const struct checkpoint_restoring *restoring, const struct session *moment,
			int layers, struct error *err)
{
	const struct tree_restoring how = {
		&restoring->store->content,
		.use_of_other = restoring->use_of_other == OTHER_IS_COMPARED ? OTHER_IS_COMPARED
									     : OTHER_UNUSED};

	ARRAY_EACH(node, &restoring->checkpoint->top.entries) {
		AUTO(mem) char *path = path_join(moment->path, node->name);
		int dir = text_after(node->name, "layers/") ? layers : moment->fd;

		if (is_wanted(restoring, node) &&
		    tree_restore(&how, node, NULL, dir, path_name(node->name), path, err) < 0)
			return -1;
	}
	return 0;
}

/* A repository that was found later is found again, if the checkpoint has work in it. */
static void take_record_back(struct session *moment, const struct checkpoint *checkpoint)
{
	moment->started = checkpoint->started;
	moment->booted = checkpoint->booted;
	moment->unsynced = moment->ends_in_discard = false;
	while (moment->repositories.count > checkpoint->is_unsure.size) {
		struct repository *last = &moment->repositories.items[--moment->repositories.count];

		free(last->git_dir);
		free(last->common_dir);
	}
	for (size_t i = 0; i < moment->repositories.count; i++)
		moment->repositories.items[i].is_unsure = checkpoint->is_unsure.data[i];
}

int checkpoint_restore(const struct checkpoint_restoring *restoring, struct session *moment,
		       struct error *err)
{
	struct checkpoint *checkpoint = restoring->checkpoint;
	AUTO(fd) int layers = fs_make_dirs(moment->fd, "layers", 0700);

	if (layers < 0)
		return error_errno(err, "cannot write to %s", moment->path);
	take_record_back(moment, checkpoint);
	if (checkpoint_open(checkpoint, restoring->store, err) < 0 ||
	    (restoring->other && checkpoint_open(restoring->other, restoring->store, err) < 0) ||
	    restore_rest(restoring, moment, layers, err) < 0)
		return -1;
	if (restoring->is_without_work) {
		moment->started = clock_now();
		moment->booted = clock_boot_time();
	} else if (restore_uppers(restoring, moment, layers, err) < 0 ||
		   (checkpoint->was_running &&
		    evidence_restore(moment, checkpoint->started, err) < 0)) {
		return -1;
	}

	/* A later run may have added some. */
	int added = layers_add_missing(moment, err);

	return added != 0 ? added : checkpoint->was_running;
}

int checkpoint_list_left_out(const struct session *moment, struct strings *paths, struct error *err)
{
	AUTO(table) struct table table = {0};
	int found = table_load(&table, moment, LEFT_OUT_FILE, LEFT_OUT_FILE, err);

	if (found > 0)
		table_strings(&table, paths);
	return found < 0 ? -1 : 0;
}
