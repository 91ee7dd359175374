/* The TLS helper's process. */
#pragma once

#include "base/error.h"

/* Takes its setup from the socket, confines the process, and carries jobs until the proxy has gone.
 */
MUST_CHECK int tls_serve(int socket, struct error *err);
