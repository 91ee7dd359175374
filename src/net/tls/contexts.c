#include "net/tls/contexts.h"

#include <openssl/x509v3.h>

#include "base/fd.h"
#include "base/fs/fs.h"
#include "base/path.h"

enum {
	READ_AHEAD = 256 << 10
};

static const unsigned char protocols[] = "\x08http/1.1";

static int choose_protocol(SSL *ssl, const unsigned char **chosen, unsigned char *chosen_size,
			   const unsigned char *offered, unsigned offered_size, void *unused)
{
	(void)ssl;
	(void)unused;

	int result = SSL_select_next_proto((unsigned char **)chosen, chosen_size, protocols,
					   sizeof(protocols) - 1, offered, offered_size);

	return result == OPENSSL_NPN_NEGOTIATED ? SSL_TLSEXT_ERR_OK : SSL_TLSEXT_ERR_ALERT_FATAL;
}

/* Without renegotiation, one thread can read while another writes. */
static SSL_CTX *make_context(const SSL_METHOD *method)
{
	SSL_CTX *context = SSL_CTX_new(method);

	if (!context)
		return NULL;
	if (SSL_CTX_get_min_proto_version(context) < TLS1_2_VERSION)
		SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
	SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET);
	SSL_CTX_set_num_tickets(context, 0);
	SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
	SSL_CTX_set_read_ahead(context, 1);
	SSL_CTX_set_default_read_buffer_len(context, READ_AHEAD);
	return context;
}

/* One that cannot be read is passed over, so that it does not take the others with it. */
static void trust_text(X509_STORE *store, const struct bytes *text)
{
	AUTO(bio) BIO *input = BIO_new_mem_buf(bytes_text(text), (int)text->size);

	while (input && !BIO_eof(input)) {
		AUTO(certificate)
		X509 *certificate = PEM_read_bio_X509_AUX(input, NULL, NULL, NULL);

		if (certificate)
			X509_STORE_add_cert(store, certificate);
	}
}

/* OpenSSL finds only the files that are named after a hash, as 3513523f.0. */
static void trust_dir(X509_STORE *store, const char *path)
{
	AUTO(mem) char *real = fs_real_path(path);
	AUTO(fd) int dir = fs_open_dir(AT_FDCWD, real);
	AUTO(strings) struct strings names = {0};

	best_effort(fs_list(dir, &names)); /* what is not read is not trusted */
	ARRAY_EACH(name, &names) {
		const char *dot = *name + strspn(*name, "0123456789abcdef");
		AUTO(mem) char *file = path_join(real, *name);

		if (dot == *name + 8 && *dot == '.' && dot[1] != 'r')
			X509_STORE_load_file(store, file);
	}
}

static bool read_identity(struct contexts *contexts, const struct bytes *identity)
{
	AUTO(bio) BIO *input = BIO_new_mem_buf(bytes_text(identity), (int)identity->size);
	X509 *certificate;

	contexts->key = input ? PEM_read_bio_PrivateKey(input, NULL, NULL, NULL) : NULL;
	contexts->certificates = sk_X509_new_null();
	while (contexts->key && (certificate = PEM_read_bio_X509(input, NULL, NULL, NULL)))
		sk_X509_push(contexts->certificates, certificate);
	return sk_X509_num(contexts->certificates) > 0;
}

int contexts_load(struct contexts *contexts, const struct tls_setup *setup,
		  const struct bytes *identity, struct error *err)
{
	contexts->inward = make_context(TLS_server_method());
	contexts->outward = make_context(TLS_client_method());
	if (!contexts->inward || !contexts->outward || !read_identity(contexts, identity) ||
	    SSL_CTX_set_alpn_protos(contexts->outward, protocols, sizeof(protocols) - 1) != 0)
		return error_set(err, "cannot set up TLS: %s", library_reason());
	SSL_CTX_set_alpn_select_cb(contexts->inward, choose_protocol, NULL);
	SSL_CTX_set_verify(contexts->outward, SSL_VERIFY_PEER, NULL);

	X509_STORE *store = SSL_CTX_get_cert_store(contexts->outward);

	/* As curl has it: a trusted certificate need not be a root. */
	X509_STORE_set_flags(store, X509_V_FLAG_PARTIAL_CHAIN);
	trust_text(store, &setup->trusted);
	ARRAY_EACH(dir, &setup->trusted_dirs)
		trust_dir(store, *dir);
	ERR_clear_error();
	return 0;
}

static X509 *certificate_for(const struct contexts *contexts, const struct host *host)
{
	for (int i = 0; i < sk_X509_num(contexts->certificates); i++) {
		X509 *certificate = sk_X509_value(contexts->certificates, i);
		int fits = host->is_address ? X509_check_ip_asc(certificate, host->name, 0)
					    : X509_check_host(certificate, host->name, 0, 0, NULL);

		if (fits == 1)
			return certificate;
	}
	return NULL;
}

SSL *contexts_answer_as(const struct contexts *contexts, const struct host *host)
{
	X509 *certificate = certificate_for(contexts, host);
	SSL *ssl = certificate ? SSL_new(contexts->inward) : NULL;

	if (!ssl || !SSL_use_cert_and_key(ssl, certificate, contexts->key, NULL, 1)) {
		SSL_free(ssl);
		return NULL;
	}
	SSL_set_accept_state(ssl);
	return ssl;
}

static bool expect_host(SSL *ssl, const struct host *host)
{
	X509_VERIFY_PARAM *checks = SSL_get0_param(ssl);

	if (host->is_address)
		return X509_VERIFY_PARAM_set1_ip_asc(checks, host->name);
	X509_VERIFY_PARAM_set_hostflags(checks, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
	return X509_VERIFY_PARAM_set1_host(checks, host->name, 0) &&
	       SSL_set_tlsext_host_name(ssl, host->name);
}

SSL *contexts_call(const struct contexts *contexts, const struct host *host)
{
	SSL *ssl = SSL_new(contexts->outward);

	if (!ssl || !expect_host(ssl, host)) {
		SSL_free(ssl);
		return NULL;
	}
	SSL_set_connect_state(ssl);
	return ssl;
}
