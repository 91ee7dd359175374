/* Prepares a run that has proxied secrets: its authority, and the trust in that inside. */
#pragma once

#include "net/tls/hand_over.h"
#include "run/helpers.h"

/* Fills tls for the proxy, and adds the sandbox's variables and files. Without secrets it is free.
 */
MUST_CHECK int secret_setup_prepare(struct tls_helper *tls, struct helpers *helpers,
				    const struct launch *launch, struct error *err);
/* Has init blank the values out of its copy of our arguments, which /proc shows to the command. */
void secret_setup_clean_init(struct helpers *helpers, const struct policy *policy);
