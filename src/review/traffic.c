#include "review/traffic.h"

#include <string.h>

#include "base/escape.h"
#include "review/json/fields.h"
#include "review/words.h"
#include "session/netlog.h"

enum {
	FEW = 5,
	OUTCOME_COLUMN = 8,
	TARGET_COLUMN_MOST = 36
};

static void add_remedy(struct bytes *out, const struct contacts *contacts,
		       const struct contact *denial)
{
	const struct contact *later = netlog_find(contacts, OUTCOME_REACHED, denial->target);
	const char *set = text_after(denial->reason, "not listed; ");
	AUTO(mem) char *word = escape_shell(denial->remedy);

	if (later && later->last >= denial->last)
		bytes_add_text(out, "admitted since");
	else if (text_equal(denial->reason, "not listed"))
		bytes_printf(out, "--allow-host %s", word);
	else
		bytes_printf(out, "--allow-host %s (%s)", word, set ? set : denial->reason);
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

void traffic_describe(const struct session *session, size_t most, struct strings *lines)
{
	AUTO(contacts) struct contacts contacts = {0};
	size_t counts[OUTCOME_COUNT] = {0};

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
