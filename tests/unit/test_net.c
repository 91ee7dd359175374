/* Addresses, hosts, requests and the connection log. Nothing here makes a connection. */
#include <string.h>
#include <unistd.h>

#include "base/fd.h"
#include "config/hosts/hostsets.h"
#include "net/http.h"
#include "net/upstream.h"
#include "session/netlog.h"
#include "unit.h"

static void assert_class(enum address_class class, const char *list)
{
	AUTO(mem) char *copy = text_copy(list);
	struct address address;

	for (char *rest = copy, *text; (text = strsep(&rest, " "));)
		if (!address_parse(text, &address) || address_classify(&address) != class)
			fail_msg("%s is not %s", text, address_class_texts[class]);
}

TEST(addresses_are_classed_up_to_the_edges_of_their_ranges)
{
	assert_class(ADDRESS_PUBLIC,
		     "1.0.0.0 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 126.255.255.255 "
		     "128.0.0.0 169.253.255.255 169.255.0.0 172.15.255.255 172.32.0.0 192.0.1.0 "
		     "192.167.255.255 192.169.0.0 198.17.255.255 198.20.0.0 223.255.255.255 "
		     "2001:200:: 2003:: 2600::1 ::ffff:11.0.0.1 64:ff9b::11.0.0.1");
	assert_class(ADDRESS_PRIVATE,
		     "10.0.0.0 10.255.255.255 100.64.0.0 100.127.255.255 172.16.0.0 172.31.255.255 "
		     "192.168.0.0 192.168.255.255 fc00:: fdff::1 fec0::1 ::ffff:10.0.0.1 "
		     "64:ff9b::10.0.0.1");
	assert_class(ADDRESS_LOOPBACK,
		     "127.0.0.0 127.255.255.255 0.0.0.0 :: ::1 ::ffff:7f00:1 64:ff9b::127.0.0.1");
	assert_class(ADDRESS_LINK_LOCAL, "169.254.0.0 169.254.255.255 fe80:: febf::1");
	assert_class(ADDRESS_METADATA,
		     "169.254.169.254 169.254.170.2 100.100.100.200 168.63.129.16 192.0.0.192 "
		     "fd00:ec2::254 fd20:ce::254 ::ffff:a9fe:a9fe 64:ff9b::a9fe:a9fe");
	assert_class(ADDRESS_RESERVED,
		     "0.0.0.1 192.0.0.1 192.0.2.1 198.18.0.0 198.19.255.255 198.51.100.1 "
		     "203.0.113.1 224.0.0.0 240.0.0.1 255.255.255.255 ::2 ::127.0.0.1 100::1 "
		     "64:ff9b:1::1 2001::1 2001:db8::1 2002:7f00:1:: 3fff::1 4000:: ff02::1");
}

TEST(a_host_has_one_form)
{
	static const char *const forms[][2] = {{"A.Example.:0443", "a.example:443"},
					       {"x_y-1.example", "x_y-1.example"},
					       {"[::FFFF:10.0.0.1]:1", "10.0.0.1:1"},
					       {"[fd00:0::01]:65535", "[fd00::1]:65535"}};
	struct host host;

	for (size_t i = 0; i < LENGTH(forms); i++) {
		assert_true(host_parse(forms[i][0], &host));
		assert_gives(host_format(&host), forms[i][1]);
	}
}

TEST(what_two_readers_could_take_differently_is_no_host)
{
	static const char *const texts[] = {"",
					    ".",
					    "a..b",
					    ".a",
					    "a..",
					    "-a",
					    "a:",
					    "a:0",
					    "a:65536",
					    "a:+1",
					    "a:1:2",
					    "a:1 ",
					    "a b",
					    "a@b",
					    "a/b",
					    "a\\b",
					    "a%2eb",
					    "*.a",
					    "\303\244.example",
					    "127.1",
					    "2130706433",
					    "0x7f000001",
					    "0177.0.0.1",
					    "1.2.3.4.5",
					    "::1",
					    "[::1",
					    "[::1]x",
					    "[a]",
					    "[10.0.0.1]",
					    "[fe80::1%lo]"};
	AUTO(mem) char *long_label = text_format("a%063d.example", 0);
	AUTO(mem) char *long_name = text_format("%062d.%062d.%062d.%062d.ab", 0, 0, 0, 0);
	struct host host;

	for (size_t i = 0; i < LENGTH(texts); i++)
		if (host_parse(texts[i], &host))
			fail_msg("\"%s\" was taken", texts[i]);
	assert_false(host_parse(long_label, &host) || host_parse(long_name, &host));
	assert_true(host_parse(long_label + 1, &host) && host_parse(long_name + 1, &host));
}

static bool admits(const char *value, const char *target)
{
	struct host_rules rules = {0};
	struct error err;
	struct host host;

	assert_int_equal(hostsets_expand(value, &rules, &err), 0);
	assert_true(host_parse(target, &host));

	bool result = host_rules_admit(&rules, &host, false);

	free(rules.items);
	return result;
}

TEST(rules_match_on_labels_ports_and_bits)
{
	assert_true(admits("*.a.example", "x.y.a.example:443"));
	assert_false(admits("*.a.example", "a.example:443"));
	assert_false(admits("*.a.example", "xa.example:443"));
	assert_false(admits("*.a.example", "x.a.example.org:443"));
	assert_false(admits("a.example", "x.a.example:443"));
	assert_false(admits("a.example:22", "a.example:443"));
	assert_true(admits("10.0.0.0/9:1", "10.127.0.1:1"));
	assert_false(admits("10.0.0.0/9:1", "10.128.0.1:1"));
	assert_true(admits("[fd00::]/8", "[fdff::1]:80"));
	assert_false(admits("[::]/0", "10.0.0.1:80"));
	assert_true(admits("@PyPI", "files.pythonhosted.org:443"));
	assert_false(admits("@github", "github.com:22"));
}

TEST(every_set_that_is_offered_expands)
{
	struct host_rules rules = {0};
	struct error offer, err;

	assert_int_equal(hostsets_expand("@", &rules, &offer), -1);
	for (char *rest = strchr(offer.hint, '@'), *name; *(name = strsep(&rest, " \n"));)
		assert_int_equal(hostsets_expand(name, &rules, &err), 0);
	assert_true(rules.count > 20);
	free(rules.items);
}

TEST(requests_whose_end_is_unclear_are_refused)
{
	static const char *const fields[] = {"Content-Length: 1\r\nContent-Length: 1",
					     "Content-Length: 1\r\nTransfer-Encoding: chunked",
					     "Content-Length: -1",
					     "Content-Length: 1, 1",
					     "Content-Length : 1",
					     "Content-Length: 99999999999999999999",
					     "A: b\r\n Content-Length: 1",
					     "A: b\rContent-Length: 1"};

	for (size_t i = 0; i < LENGTH(fields); i++) {
		AUTO(mem)
		char *head = text_format("PUT http://a/ HTTP/1.1\r\n%s\r\n\r\n", fields[i]);
		AUTO(http_request) struct http_request request = {0};

		assert_int_equal(http_head_size(head, strlen(head)), strlen(head));
		assert_non_null(http_parse_request(head, strlen(head), &request));
	}
}

static bool goes_directly(const char *no_proxy, const char *target)
{
	AUTO(upstreams) struct upstreams upstreams = {0};
	AUTO(strings) struct strings env = {0};
	struct error err;
	struct host host;

	strings_add(&env, "ALL_PROXY=proxy.example:3128");
	strings_take(&env, text_format("NO_PROXY=%s", no_proxy));
	assert_int_equal(upstreams_read(&upstreams, &env, &err), 0);
	assert_true(host_parse(target, &host));
	return !upstreams_choose(&upstreams, &host, true);
}

TEST(no_proxy_is_read_as_people_write_it)
{
	assert_true(goes_directly("*", "a.example:443"));
	assert_true(goes_directly("<local>, *.example", "a.example:8443"));
	assert_true(goes_directly("A.example", "x.a.example:443"));
	assert_false(goes_directly("a.example", "xa.example:443"));
	assert_false(goes_directly("a.example:80", "a.example:443"));
	assert_true(goes_directly("10.0.0.0/8,fd00::/8", "[fd00::1]:443"));
	assert_true(goes_directly("", "127.0.0.1:80"));
	assert_false(goes_directly("", "a.example:80"));
}

TEST(a_flood_neither_grows_the_log_without_end_nor_hides_a_host_that_was_reached)
{
	static const char header[] = "ephemeral connections 1\n";
	struct connection_log log = {.fd = fd_from_memory(header, strlen(header))};
	AUTO(contacts) struct contacts contacts = {0};

	for (int i = 0; i < 100000; i++)
		netlog_note(&log, &(struct contact){.outcome = OUTCOME_REACHED,
						    .target = "often.example:443"});
	for (int i = 0; i < 50000; i++) {
		AUTO(mem) char *target = text_format("%060d.example:443", i);

		netlog_note(&log, &(struct contact){.outcome = OUTCOME_DENIED, .target = target});
	}
	netlog_note(&log,
		    &(struct contact){.outcome = OUTCOME_REACHED, .target = "last.example:443"});
	lseek(log.fd, 0, SEEK_SET);
	assert_int_equal(fd_read_all(log.fd, 4 << 20, &contacts.text), 0);
	netlog_parse(&contacts);
	assert_true(contacts.is_incomplete);
	assert_non_null(netlog_find(&contacts, OUTCOME_REACHED, "last.example:443"));
	close(log.fd);
	free(log.seen);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(addresses_are_classed_up_to_the_edges_of_their_ranges),
		cmocka_unit_test(a_host_has_one_form),
		cmocka_unit_test(what_two_readers_could_take_differently_is_no_host),
		cmocka_unit_test(rules_match_on_labels_ports_and_bits),
		cmocka_unit_test(every_set_that_is_offered_expands),
		cmocka_unit_test(requests_whose_end_is_unclear_are_refused),
		cmocka_unit_test(no_proxy_is_read_as_people_write_it),
		cmocka_unit_test(
			a_flood_neither_grows_the_log_without_end_nor_hides_a_host_that_was_reached),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
