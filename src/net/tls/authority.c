#include "net/tls/authority.h"

#include <openssl/pem.h>
#include <openssl/rand.h>
#include <openssl/x509v3.h>

#include "config/hosts/hosts.h"
#include "net/tls/library.h"

#define ALL_OF_V4 "255.255.255.255"
#define ALL_OF_V6 "ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff"

enum {
	DAYS_BEFORE = 1, /* for a clock that is set back */
	DAYS_VALID = 365
};

struct extension {
	int id;
	const char *value;
};

struct signer {
	X509 *certificate; /* NULL for the authority itself */
	EVP_PKEY *key;
};

static void key_pair_cleanup(EVP_PKEY **key)
{
	EVP_PKEY_free(*key);
}

/* A name of its own keeps it apart from the authority of an outer sandbox. */
static bool set_name(X509 *certificate, const char *role)
{
	uint64_t serial;

	if (RAND_bytes((unsigned char *)&serial, sizeof(serial)) != 1)
		return false;
	serial = serial >> 1 | 1;

	AUTO(mem) char *name = text_format("ephemeral %s %016jx", role, (uintmax_t)serial);

	return ASN1_INTEGER_set_uint64(X509_get_serialNumber(certificate), serial) &&
	       X509_NAME_add_entry_by_NID(X509_get_subject_name(certificate), NID_commonName,
					  MBSTRING_ASC, (unsigned char *)name, -1, -1, 0);
}

static bool add_extensions(X509 *certificate, X509 *issuer, const struct extension *extensions)
{
	X509V3_CTX context;

	X509V3_set_ctx(&context, issuer, certificate, NULL, NULL, 0);
	for (; extensions->value; extensions++) {
		X509_EXTENSION *extension =
			X509V3_EXT_nconf_nid(NULL, &context, extensions->id, extensions->value);
		bool is_added = extension && X509_add_ext(certificate, extension, -1);

		X509_EXTENSION_free(extension);
		if (!is_added)
			return false;
	}
	return true;
}

static X509 *make_certificate(EVP_PKEY *key, struct signer signer,
			      const struct extension *extensions)
{
	X509 *certificate = X509_new();
	X509 *issuer = signer.certificate ? signer.certificate : certificate;

	if (certificate && X509_set_version(certificate, X509_VERSION_3) &&
	    set_name(certificate, signer.certificate ? "proxy" : "session") &&
	    X509_set_issuer_name(certificate, X509_get_subject_name(issuer)) &&
	    X509_time_adj_ex(X509_getm_notBefore(certificate), -DAYS_BEFORE, 0, NULL) &&
	    X509_time_adj_ex(X509_getm_notAfter(certificate), DAYS_VALID, 0, NULL) &&
	    X509_set_pubkey(certificate, key) && add_extensions(certificate, issuer, extensions) &&
	    X509_sign(certificate, signer.key, EVP_sha256()))
		return certificate;
	X509_free(certificate);
	return NULL;
}

/* A kind of name that the constraints do not mention would be free, so each kind is mentioned. */
static void add_constraints(const struct host *hosts, size_t count, struct bytes *out)
{
	size_t addresses = 0;

	bytes_add_text(out, "critical");
	for (const struct host *host = hosts; host < hosts + count; host++) {
		addresses += host->is_address;
		if (host->is_address)
			bytes_printf(out, ",permitted;IP:%s/%s", host->name,
				     address_is_v4(&host->address) ? ALL_OF_V4 : ALL_OF_V6);
		else
			bytes_printf(out, ",permitted;DNS:%s", host->name);
	}
	if (addresses == 0)
		bytes_add_text(out, ",excluded;IP:0.0.0.0/0.0.0.0,excluded;IP:::/::");
	if (addresses == count)
		bytes_add_text(out, ",permitted;DNS:invalid");
}

static X509 *make_authority(EVP_PKEY *key, const struct host *hosts, size_t count)
{
	AUTO(bytes) struct bytes constraints = {0};

	add_constraints(hosts, count, &constraints);

	const struct extension extensions[] = {
		{NID_basic_constraints, "critical,CA:TRUE,pathlen:0"},
		{NID_key_usage, "critical,keyCertSign"},
		{NID_subject_key_identifier, "hash"},
		{NID_name_constraints, constraints.data},
		{0}};

	return make_certificate(key, (struct signer){.key = key}, extensions);
}

static X509 *make_for_host(EVP_PKEY *key, struct signer authority, const struct host *host)
{
	AUTO(mem) char *name = text_format("%s:%s", host->is_address ? "IP" : "DNS", host->name);
	const struct extension extensions[] = {{NID_basic_constraints, "critical,CA:FALSE"},
					       {NID_key_usage, "critical,digitalSignature"},
					       {NID_ext_key_usage, "serverAuth"},
					       {NID_authority_key_identifier, "keyid"},
					       {NID_subject_alt_name, name},
					       {0}};

	return make_certificate(key, authority, extensions);
}

static bool write_all(const struct host *hosts, size_t count, BIO *public, BIO *identity)
{
	AUTO(key_pair) EVP_PKEY *signing_key = EVP_EC_gen("P-256");
	AUTO(key_pair) EVP_PKEY *key = EVP_EC_gen("P-256");
	AUTO(certificate)
	X509 *authority = signing_key ? make_authority(signing_key, hosts, count) : NULL;

	if (!key || !authority || !PEM_write_bio_X509(public, authority) ||
	    !PEM_write_bio_PrivateKey(identity, key, NULL, NULL, 0, NULL, NULL))
		return false;
	for (size_t i = 0; i < count; i++) {
		AUTO(certificate)
		X509 *own = make_for_host(key, (struct signer){authority, signing_key}, &hosts[i]);

		if (!own || !PEM_write_bio_X509(identity, own))
			return false;
	}
	return true;
}

int authority_make(char *const *hosts, int public_fd, int identity_fd, struct error *err)
{
	AUTO(bio) BIO *public = BIO_new_fd(public_fd, BIO_NOCLOSE);
	AUTO(bio) BIO *identity = BIO_new_fd(identity_fd, BIO_NOCLOSE);
	size_t count = 0;

	while (hosts[count])
		count++;

	AUTO(mem) struct host *parsed = mem_zeroed(count + 1, sizeof(*parsed));

	for (size_t i = 0; i < count; i++)
		if (!host_parse(hosts[i], &parsed[i]))
			return error_set(err, "\"%s\" is no host", hosts[i]);
	if (!public || !identity || !write_all(parsed, count, public, identity))
		return error_set(err, "cannot make a certificate: %s", library_reason());
	return 0;
}
