/* The input is the fields of a table of each kind. It gets a header and a right checksum here. */
#include "baseline/infer.h"
#include "commit/journal.h"
#include "fuzz.h"

static void write_table(const char *path, const char *kind, const uint8_t *data, size_t size)
{
	AUTO(bytes) struct bytes text = {0};
	struct hash hash = hash_begin();
	uint8_t sum[HASH_SIZE];

	table_begin(&text, kind);
	bytes_add(&text, data, size);
	hash_add(&hash, text.data, text.size);
	hash_end(&hash, sum);
	if (!text_equal(kind, "observed"))
		bytes_add(&text, sum, sizeof(sum));
	fuzz_write(path, text.data, text.size);
}

static void read_baseline(struct session *session, const uint8_t *data, size_t size)
{
	AUTO(baseline) struct baseline baseline = {0};
	struct error err;

	write_table(BASELINE_FILE, "baseline", data, size);
	if (baseline_load(&baseline, session, BASELINE_FILE, &err) == 0)
		ARRAY_EACH(row, &baseline)
			assert(baseline_find_row(&baseline, row->base.path));
}

static void read_run_log(struct session *session, const uint8_t *data, size_t size)
{
	AUTO(evidence) struct evidence evidence = {.log.session = session};
	const struct entry parent = {.mode = S_IFDIR, .ctime = 1},
			   host = {.mode = S_IFREG, .ctime = 1};

	session->layout.workspace = text_copy("/");
	write_table("seen", "observed", data, size);
	write_table("listings", "observed", data, size);
	write_table("shown", "observed", data, size);
	infer_base(&evidence, &(struct base_question){.path = "/a",
						      .host = version_at(FS_ABSENT, "a", &host),
						      .upper = version_at(FS_ABSENT, "a", &host),
						      .parent = &parent,
						      .shows_saves = true});
}

static void read_git_work(struct session *session, const uint8_t *data, size_t size)
{
	AUTO(fd) int dir = fs_make_dirs(session->fd, "git", 0700);
	AUTO(mem) char *path = git_work_file(0);
	AUTO(git_work) struct git_work work = {0};
	struct error err;

	assert(dir >= 0);
	write_table(path, "git-work", data, size);
	best_effort(git_work_load(&work, session, 0, &err)); /* most inputs are refused */
}

static void read_journal(struct session *session, const uint8_t *data, size_t size)
{
	*ARRAY_PUSH(&session->layout.layers) = (struct layer){text_copy("/"), LAYER_OVERLAY};
	*ARRAY_PUSH(&session->repositories) = (struct repository){0};

	AUTO(transaction) struct transaction transaction = transaction_new(session, "", NULL);
	struct error err;

	write_table(JOURNAL_OPEN, "journal", data, size);
	if (journal_load(&transaction, JOURNAL_OPEN, &err) > 0)
		ARRAY_EACH(step, &transaction.steps)
			assert(step->layer == 0 && step_relative(&transaction, step));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static void (*const readers[])(struct session *, const uint8_t *, size_t) = {
		read_baseline, read_run_log, read_git_work, read_journal};
	AUTO(session) struct session session = fuzz_session();

	if (size > 0)
		readers[data[0] % LENGTH(readers)](&session, data + 1, size - 1);
	return 0;
}
