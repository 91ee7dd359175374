/*
 * Files that a tool writes, and that the review starts with folded. Only a file's name and what the
 * host has decide that, and never a mark that the session wrote. What is sensitive, in conflict or
 * executable is not folded.
 */
#pragma once

#include "review/diff/comparison.h"

/* "lock file", "generated file" or NULL. It reads nothing. */
const char *generated_by_name(const struct delta *delta);
/* The same, by the host's attributes and the head of the host's version too. */
const char *generated_kind(const struct changes *changes, const struct delta *delta,
			   const struct comparison *comparison);
