/*
 * Shims are small lower layers on tmpfs that correct what an overlay shows of the host, so that
 * neither the host nor an upper is ever written for the sake of a rule.
 */
#pragma once

#include "sandbox/root/mount_plan.h"

enum shim_role {
	SHIM_ADDS,  /* mount points and copies; it lies above the other, so it shows through */
	SHIM_HIDES, /* whiteouts */
};

/* Whether the plan has anything for that shim of overlay. */
bool shim_is_needed(const struct plan *plan, const struct place *overlay, enum shim_role role);
/* Builds it in a new directory of stage, and opens that. Gives -1 and sets errno. */
int shim_make(int stage, const struct plan *plan, const struct place *overlay, enum shim_role role);
