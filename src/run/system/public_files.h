/*
 * What a seed has of /etc and /var: what every sandbox shows, what packages ship and the host has
 * not edited, and the settings of the package tools without their secrets.
 */
#pragma once

#include "run/system/seed.h"

/* shown are the paths that every sandbox shows. Gives -1 and sets errno. */
MUST_CHECK int public_files_add(struct seed *seed, const struct strings *shown);
