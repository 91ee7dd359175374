/*
 * A file of a new checkout gets the time and the permissions of the host's. Where the two are the
 * same file, a build tool then judges the host's output as it does there. Where they are not, see
 * freshen.h.
 */
#pragma once

#include "git/checkout/index_file.h"

/* For the files of index, which it keeps fresh. Gives -1 and sets errno. */
MUST_CHECK int likeness_give(const struct index_file *index, int checkout, int host);
