/* "ephemeral diff --commits": each new commit and tag, and what is staged, with its patch. */
#pragma once

#include <stdio.h>

#include "changes/content/content.h"
#include "changes/selection.h"
#include "review/diff/diff.h"
#include "review/diff/page.h"

/* Gives whether there was any. It adds a sentence to left_out for what it could not show. */
MUST_CHECK int commits_write(const struct selection *selection, const struct diff_output *output,
			     struct strings *left_out, struct error *err);

/* For the review: a revision's heading and message, and the patch of one of its files. */
void commits_page_of_revision(struct page *page, const struct changes *changes,
			      const struct git_content *content, const struct revision *revision);
void commits_page_of_file(struct page *page, const struct git_content *content,
			  const struct revision_file *file, const struct page_form *form);
