/* Makes the certificates with which the TLS helper answers for the secrets' hosts. */
#pragma once

#include "base/error.h"

/*
 * hosts ends with NULL. The authority is valid for those alone, and its key is forgotten once it
 * has signed. Its certificate goes to public_fd; a key and a certificate for each host, to
 * identity_fd.
 */
MUST_CHECK int authority_make(char *const *hosts, int public_fd, int identity_fd,
			      struct error *err);
