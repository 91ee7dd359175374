/* OpenSSL's objects under AUTO, and its latest error. */
#pragma once

#include <openssl/err.h>
#include <openssl/ssl.h>

static inline void bio_cleanup(BIO **bio)
{
	BIO_free(*bio);
}

static inline void certificate_cleanup(X509 **certificate)
{
	X509_free(*certificate);
}

static inline void ssl_cleanup(SSL **ssl)
{
	SSL_free(*ssl);
}

static inline const char *library_reason(void)
{
	const char *reason = ERR_reason_error_string(ERR_peek_last_error());

	return reason ? reason : "the connection ended";
}
