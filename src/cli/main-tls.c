/* The TLS helper. It is a program of its own, so that only a run with a secret loads OpenSSL. */
#include <stdio.h>
#include <unistd.h>

#include "net/tls/authority.h"
#include "net/tls/protocol.h"
#include "net/tls/serve.h"

static int run(int argc, char **argv, struct error *err)
{
	/* Its standard input is the file in memory that the key is to be left in. */
	if (argc > 2 && text_equal(argv[1], TLS_MAKE_AUTHORITY))
		return authority_make(argv + 2, STDOUT_FILENO, STDIN_FILENO, err);
	if (argc == 2 && text_equal(argv[1], TLS_SERVE))
		return tls_serve(STDIN_FILENO, err);
	return error_set(err, "only the ephemeral of the same version can use this program");
}

int main(int argc, char **argv)
{
	struct error err;
	int result = run(argc, argv, &err);

	if (result < 0)
		fprintf(stderr, "%s\n", err.message);
	/* Threads may be left, and OpenSSL must not be torn down under them. */
	_exit(result < 0 ? STATUS_FAILED : 0);
}
