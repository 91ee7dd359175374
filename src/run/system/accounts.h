/* With --sudo the generated files of /etc can be edited, and know the accounts of packages. */
#pragma once

#include "run/helpers.h"

/* Adds them to helpers->files. sandbox needs its layout, system, host name and network. */
void accounts_show(struct helpers *helpers, const struct sandbox *sandbox);
