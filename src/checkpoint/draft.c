#include "checkpoint/draft.h"

#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/failure.h"
#include "base/fs/lock.h"
#include "base/path.h"
#include "changes/reviewed.h"
#include "checkpoint/evidence.h"
#include "checkpoint/rewinds.h"
#include "snapshot/session_copy.h"
#include "snapshot/tree_capture.h"

struct layer_choosing {
	struct checkpoint_draft *draft;
	const struct outside *outside;
	int layer;
};

static void list_parts(const struct session *session, struct strings *names)
{
	static const char *const parts[] = {"upper", LAYER_PIN, LAYER_MASK};

	session_copy_list_tables(names);
	strings_add(names, REWINDS_FILE);
	for (size_t layer = 0; layer < session->layout.layers.count; layer++)
		for (size_t i = 0; i < LENGTH(parts); i++)
			strings_take(names, text_format("layers/%zu.%s", layer, parts[i]));
	strings_sort(names);
}

/* The links to the host's objects only grow, and all states of a session share them. */
static enum tree_choice choose_in_git(struct tree_question *question, void *context)
{
	const char *name = path_name(question->path);

	(void)context;
	return text_equal(name, "kept") || text_ends_with(name, ".outgoing") ? TREE_PASS_OVER
									     : TREE_TAKE;
}

static int take_table(struct checkpoint_draft *draft, struct tree_node *node, struct error *err)
{
	const struct session *session = draft->store.session;
	AUTO(mem) char *path = path_join(session->path, node->name);
	AUTO(fd) int dir = fs_open_parent(session->fd, node->name);
	struct tree_capture capture = {.store = &draft->store.content,
				       .choose =
					       text_equal(node->name, "git") ? choose_in_git : NULL,
				       .mapped = &(struct strings){0},
				       /* Each run copies git's index anew. */
				       .trusts_mtime = text_ends_with(node->name, "." LAYER_PIN)};

	if (dir == -1)
		return error_errno(err, "cannot store %s", path);
	/* A helper of the run may be replacing it. */
	do {
		capture.result = MIRROR_SAME;
		if (tree_capture_pass(&capture, node, dir, path_name(node->name), path, 0, err) < 0)
			return -1;
	} while (capture.result == MIRROR_TORN);
	return 0;
}

/* The latest checkpoint is the start of this one. If it is damaged, all is read anew. */
static int open_store(struct checkpoint_draft *draft, struct error *err)
{
	struct checkpoint_store *store = &draft->store;
	AUTO(checkpoint) struct checkpoint latest = {0};

	store->dir = fs_make_dirs(store->session->fd, CHECKPOINTS_DIR, 0700);
	if (store->dir < 0 || lock_wait(store->dir, LOCK_EX, "another checkpoint") < 0)
		return checkpoint_store_failed(store, err);
	if (checkpoint_find_latest(store->session, &draft->latest, err) < 0)
		return -1;
	if (draft->latest > 0 && checkpoint_load(&latest, store->session, draft->latest, err) < 0) {
		if (err->code)
			return -1;
		latest.pack_size = UINT64_MAX;
	}
	if (content_store_open_to_add(&store->content, store->dir, latest.pack_size) < 0)
		return checkpoint_store_failed(store, err);
	draft->checkpoint.top = tree_top(&latest.top.content);
	if (!latest.number || tree_load(&draft->checkpoint.top, &store->content) < 0)
		draft->checkpoint.top.is_loaded = true;
	return 0;
}

int draft_checkpoint_begin(struct checkpoint_draft *draft, const struct session *session,
			   struct error *err)
{
	struct checkpoint *checkpoint = &draft->checkpoint;
	AUTO(strings) struct strings parts = {0};

	draft->store.session = session;
	checkpoint->was_running = session->state == SESSION_RUNNING;
	checkpoint->started = session->started;
	checkpoint->booted = session->booted;
	ARRAY_EACH(repository, &session->repositories)
		bytes_add(&checkpoint->is_unsure, &(uint8_t){repository->is_unsure}, 1);
	if (open_store(draft, err) < 0)
		return -1;
	list_parts(session, &parts);
	tree_match_names(&checkpoint->top, &parts);
	ARRAY_EACH(node, &checkpoint->top.entries)
		if (!text_ends_with(node->name, ".upper") && take_table(draft, node, err) < 0)
			return -1;
	return checkpoint->was_running ? evidence_keep(session, err) : 0;
}

/* In a private layer, the files of rules are copies that every run gets. */
static bool is_own_file(const struct layer_choosing *choosing, const struct tree_question *question)
{
	const struct layout *layout = &choosing->draft->store.session->layout;

	if (S_ISDIR(question->entry->mode) || strstr(question->path, "/.git/"))
		return false;
	return layout->layers.items[choosing->layer].kind == LAYER_OVERLAY ||
	       !zone_is_reviewed(layout, question->path);
}

static enum tree_choice choose_in_upper(struct tree_question *question, void *context)
{
	const struct layer_choosing *choosing = context;
	struct checkpoint_draft *draft = choosing->draft;
	const struct layout *layout = &draft->store.session->layout;
	const char *path = question->path;
	enum zone zone = reviewed_zone(layout, choosing->outside, choosing->layer,
				       (enum zone)question->state, path);
	/* A repository in /tmp no longer counts as work once its .git is gone, and yet must come
	 * back. */
	bool was_taken = zone == ZONE_UNREVIEWED && question->earlier->original.mode;

	question->state = (int)zone;
	if (!was_taken && !reviewed_has(layout, choosing->outside, choosing->layer, zone, path))
		return TREE_PASS_OVER;
	if (zone == ZONE_REVIEWED &&
	    bulk_is(&draft->bulk, layout, choosing->outside, path, question->entry,
		    question->earlier->flags & TREE_LEFT_OUT)) {
		strings_add(&draft->left_out, path);
		return TREE_LEAVE_OUT;
	}
	draft->checkpoint.has_own_files |= is_own_file(choosing, question);
	return TREE_TAKE;
}

static int take_upper(struct layer_choosing *choosing, struct tree_capture *capture,
		      struct error *err)
{
	struct checkpoint_draft *draft = choosing->draft;
	const struct session *session = draft->store.session;
	const char *root = session->layout.layers.items[choosing->layer].root;
	AUTO(mem) char *name = text_format("layers/%d.upper", choosing->layer);
	AUTO(fd) int layers = fs_open_dir(session->fd, "layers");
	AUTO(strings) struct strings not_taken = {0};
	enum zone zone = zone_of(&session->layout, choosing->layer, ZONE_UNREVIEWED, root);

	if (layers == -1)
		return error_errno(err, "cannot open %s/layers", session->path);
	capture->not_taken = &not_taken;
	ARRAY_EACH(node, &draft->checkpoint.top.entries)
		if (text_equal(node->name, name) &&
		    tree_capture_pass(capture, node, layers, path_name(name), root, (int)zone,
				      err) < 0)
			return -1;
	ARRAY_EACH(path, &not_taken)
		strings_take(&draft->not_taken, path_join(name, path_below(*path, root)));
	capture->not_taken = NULL;
	return 0;
}

int draft_checkpoint_pass(struct checkpoint_draft *draft, const struct strings *mapped,
			  struct error *err)
{
	const struct session *session = draft->store.session;
	AUTO(outside) struct outside outside = {0};
	struct layer_choosing choosing = {draft, &outside, 0};
	struct tree_capture capture = {.store = &draft->store.content,
				       .choose = choose_in_upper,
				       .context = &choosing,
				       .mapped = mapped,
				       .reads_all = draft->reads_all};

	strings_cleanup(&draft->not_taken);
	strings_cleanup(&draft->left_out);
	draft->checkpoint.time = clock_now();
	if (outside_find(&outside, session, err) < 0) {
		if (fs_is_fault(err->code) || !draft->checkpoint.was_running)
			return -1;
		capture.result = MIRROR_TORN;
	}
	for (; choosing.layer < (int)session->layout.layers.count; choosing.layer++)
		if (take_upper(&choosing, &capture, err) < 0)
			return -1;
	return failure_check(err) < 0 ? -1 : (int)capture.result;
}

int draft_checkpoint_save(struct checkpoint_draft *draft, enum checkpoint_kind kind,
			  const char *label, struct error *err)
{
	struct checkpoint *checkpoint = &draft->checkpoint;
	struct checkpoint_store *store = &draft->store;

	if (tree_save(&checkpoint->top, &store->content) < 0 ||
	    content_store_sync(&store->content) < 0 ||
	    (draft->latest == 0 && fsync(store->session->fd) < 0))
		return checkpoint_store_failed(store, err);
	checkpoint->number = draft->latest + 1;
	checkpoint->kind = kind;
	checkpoint->label = text_copy_optional(label);
	checkpoint->pack_size = store->content.size;
	if (checkpoint_save(checkpoint, store->session, err) < 0)
		return -1;
	content_store_keep(&store->content);
	return 0;
}

void checkpoint_draft_cleanup(struct checkpoint_draft *draft)
{
	bulk_cleanup(&draft->bulk);
	strings_cleanup(&draft->not_taken);
	strings_cleanup(&draft->left_out);
	checkpoint_cleanup(&draft->checkpoint);
	checkpoint_store_cleanup(&draft->store);
}
