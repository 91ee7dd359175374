#include "review/traffic.h"

#include <string.h>

#include "base/escape.h"
#include "review/json/fields.h"
#include "review/words.h"
#include "session/netlog.h"
#include "session/published.h"

enum {
	FEW = 5,
	OUTCOME_COLUMN = 8,
	TARGET_COLUMN_MOST = 36
};

static bool is_admitted_since(const struct contacts *contacts, const struct contact *denial)
{
	const struct contact *later = netlog_find(contacts, OUTCOME_REACHED, denial->target);

	/* The texts lie in the order of the log. */
	return later && later->target > denial->target;
}

/* By itself --allow-host would take a session from every public host to the listed ones. */
static void add_remedy(struct bytes *out, const struct contacts *contacts,
		       const struct contact *denial)
{
	const char *set = text_after(denial->reason, "not listed; ");
	const char *port = text_after(denial->remedy, "localhost:");
	AUTO(mem) char *word = escape_shell(port ? port : denial->remedy);

	if (is_admitted_since(contacts, denial)) {
		bytes_add_text(out, "admitted since");
		return;
	}
	if (port) {
		bytes_printf(out, "--host-port %s", word);
		return;
	}
	bytes_printf(out, "%s--allow-host %s", contacts->is_public ? "--net public " : "", word);
	if (!text_equal(denial->reason, "not listed"))
		bytes_printf(out, " (%s)", set ? set : denial->reason);
}

static char *describe(const struct contacts *contacts, const struct contact *contact, int column)
{
	AUTO(bytes) struct bytes detail = {0};

	if (contact->outcome == OUTCOME_DENIED)
		add_remedy(&detail, contacts, contact);
	else if (contact->outcome == OUTCOME_FAILED)
		bytes_add_text(&detail, contact->reason);
	else
		words_count(&detail, contact->count, "connection");
	return text_format("%-*s  %-*s  %s", OUTCOME_COLUMN, outcome_names[contact->outcome],
			   column, contact->target, bytes_text(&detail));
}

static int target_column(const struct contacts *contacts)
{
	size_t column = 0;

	ARRAY_EACH(contact, contacts)
		if (strlen(contact->target) > column &&
		    strlen(contact->target) <= TARGET_COLUMN_MOST)
			column = strlen(contact->target);
	return (int)column;
}

static void add_outcome(const struct contacts *contacts, enum outcome outcome, size_t most,
			struct strings *lines)
{
	AUTO(bytes) struct bytes rest = {0};
	int column = target_column(contacts);
	size_t count = 0;

	ARRAY_EACH(contact, contacts)
		if (contact->outcome == outcome && count++ < most)
			strings_take(lines, describe(contacts, contact, column));
	if (count <= most)
		return;
	words_count(&rest, count - most, "more host");
	strings_take(lines,
		     text_format("%-*s  %s", OUTCOME_COLUMN, outcome_names[outcome], rest.data));
}

static void add_servers(const struct session *session, struct strings *lines)
{
	AUTO(port_pairs) struct port_pairs pairs = {0};

	published_read(session, &pairs);
	ARRAY_EACH(pair, &pairs)
		strings_take(lines, text_format("%-*s  port %u at localhost:%u", OUTCOME_COLUMN,
						"serving", pair->port, pair->host_port));
}

void traffic_describe(const struct session *session, size_t most, struct strings *lines)
{
	AUTO(contacts) struct contacts contacts = {0};
	size_t counts[OUTCOME_COUNT] = {0};

	add_servers(session, lines);
	netlog_read(session, &contacts);
	if (contacts.is_incomplete)
		strings_add(
			lines,
			"the log is too long or damaged, so there may have been more than this");
	ARRAY_EACH(contact, &contacts)
		counts[contact->outcome]++;
	/* Long lists go last, so that a summary that is cut short still shows the others. */
	for (int is_long = 0; is_long < 2; is_long++)
		for (enum outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
			if ((counts[outcome] > FEW) == is_long)
				add_outcome(&contacts, outcome, most, lines);
}

bool traffic_has_trouble(const struct session *session)
{
	AUTO(contacts) struct contacts contacts = {0};

	netlog_read(session, &contacts);
	ARRAY_EACH(contact, &contacts)
		if (contact->outcome == OUTCOME_DENIED ||
		    text_after(contact->reason, "the upstream proxy") ||
		    text_after(contact->reason, "for a secret"))
			return true;
	return false;
}

/* Cloud libraries try the metadata address by themselves, and it hands out the machine's keys. */
static bool is_worth_asking(const struct contact *denial, bool only_local)
{
	static const char *const local_reasons[] = {"a loopback address", "a private address",
						    "an address of this machine", "a local name"};

	for (size_t i = 0; i < LENGTH(local_reasons); i++)
		if (text_equal(denial->reason, local_reasons[i]))
			return true;
	return !only_local && text_after(denial->reason, "not listed");
}

void traffic_list_denied(const struct session *session, bool only_local, struct strings *targets)
{
	AUTO(contacts) struct contacts contacts = {0};

	netlog_read(session, &contacts);
	ARRAY_EACH(contact, &contacts)
		if (contact->outcome == OUTCOME_DENIED && is_worth_asking(contact, only_local) &&
		    !is_admitted_since(&contacts, contact))
			strings_add(targets, contact->target);
}

bool traffic_has_local_denials(const struct session *session)
{
	AUTO(strings) struct strings targets = {0};

	traffic_list_denied(session, true, &targets);
	return targets.count > 0;
}

static void add_optional(struct bytes *out, const char *key, const char *text)
{
	if (*text)
		field_text(out, key, text);
}

static void add_contact(struct bytes *out, const struct contact *contact)
{
	const char *colon = strrchr(contact->target, ':');
	const char *start = contact->target + (*contact->target == '[');
	AUTO(mem) char *host = text_copy_n(start, (size_t)(colon - start));

	*strchrnul(host, ']') = '\0';
	bytes_add_text(out, "{");
	field_text(out, "outcome", outcome_names[contact->outcome]);
	field_text(out, "host", host);
	field_number(out, "port", strtoul(colon + 1, NULL, 10));
	field_number(out, "count", contact->count);
	field_number(out, "first", contact->first);
	field_number(out, "last", contact->last);
	add_optional(out, "address", contact->address);
	add_optional(out, "reason", contact->reason);
	add_optional(out, "allow_host", contact->remedy);
	bytes_add_text(out, "}");
}

void traffic_add_json(struct bytes *out, const struct session *session)
{
	AUTO(contacts) struct contacts contacts = {0};

	netlog_read(session, &contacts);
	field_flag(out, "connections_complete", !contacts.is_incomplete);
	field_key(out, "connections");
	bytes_add_text(out, "[");
	ARRAY_EACH(contact, &contacts) {
		bytes_add_text(out, contact == contacts.items ? "\n" : ",\n");
		add_contact(out, contact);
	}
	bytes_add_text(out, "]");
}
