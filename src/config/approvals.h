/* The approvals of "ephemeral trust". docs/formats.md has the format. */
#pragma once

#include "base/hash.h"
#include "base/text.h"

/* In the config directory, which every sandbox hides, wherever its sessions are stored. */
#define TRUST_DIR "trusted"

enum approval_state {
	TRUST_NONE,
	TRUST_OTHER_BYTES, /* the file has changed since */
	TRUST_NEWER_FORMAT,
	TRUST_GIVEN,
};

struct approval {
	char *dir; /* only its last component may be a symlink */
	char name[HASH_TEXT_SIZE];
	char *text;
};

/* What the store would hold if the file with this hash were approved for workspace. */
struct approval approval_for(const char *config_dir, const char *workspace, const char *hash);
/* What cannot be read approves nothing. */
enum approval_state approval_look_up(const struct approval *approval);
void approval_cleanup(struct approval *approval);
