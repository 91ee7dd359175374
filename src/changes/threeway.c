#include "changes/threeway.h"

#include "git/libgit.h"

static git_merge_file_input input_of(const struct bytes *text)
{
	return (git_merge_file_input){.version = GIT_MERGE_FILE_INPUT_VERSION,
				      .ptr = bytes_text(text),
				      .size = text->size};
}

enum threeway_result threeway_merge(const struct bytes *base, const struct bytes *host,
				    const struct bytes *theirs, const char *session,
				    struct bytes *out)
{
	AUTO(mem) char *label = text_format("session %s", session);
	git_merge_file_input inputs[] = {input_of(base), input_of(host), input_of(theirs)};
	git_merge_file_options options = {.version = GIT_MERGE_FILE_OPTIONS_VERSION,
					  .our_label = "host",
					  .their_label = label,
					  .flags = GIT_MERGE_FILE_SIMPLIFY_ALNUM};
	git_merge_file_result merged = {0};
	enum threeway_result result = THREEWAY_FAILED;

	libgit_start();
	/* Input that it takes for binary gives success, "not automergeable" and no text. */
	if (git_merge_file(&merged, &inputs[0], &inputs[1], &inputs[2], &options) == 0 &&
	    (merged.automergeable || merged.len > 0))
		result = merged.automergeable ? THREEWAY_CLEAN : THREEWAY_MARKED;
	if (result != THREEWAY_FAILED && merged.len > 0)
		bytes_add(out, merged.ptr, merged.len);
	git_merge_file_result_free(&merged);
	return result;
}
