/* Mounts one overlay of a plan, through libmount. */
#pragma once

#include "sandbox/root/mount_plan.h"

/* stage is a tmpfs directory for shims, outside what the sandbox will see. */
MUST_CHECK int overlay_mount(int stage, const struct plan *plan, const struct place *place,
			     int point, struct error *err);

/* A private layer on top of another session's. Gives -1 and sets errno. */
MUST_CHECK int overlay_mount_private(const struct sandbox_layer *layer, int point);
