#include "config/hosts/hostsets.h"

#include <string.h>
#include <strings.h>

#define HOSTS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* docs/network.md lists these. */
static const struct {
	const char *name;
	const char *const *hosts;
} sets[] = {
	{"@conda", HOSTS("conda.anaconda.org", "repo.anaconda.com")},
	{"@crates",
	 HOSTS("crates.io", "index.crates.io", "static.crates.io", "static.rust-lang.org")},
	{"@github",
	 HOSTS("github.com", "api.github.com", "codeload.github.com", "*.githubusercontent.com")},
	{"@go", HOSTS("proxy.golang.org", "sum.golang.org", "storage.googleapis.com", "go.dev",
		      "dl.google.com")},
	{"@maven", HOSTS("repo.maven.apache.org", "repo1.maven.org", "plugins.gradle.org",
			 "plugins-artifacts.gradle.org", "services.gradle.org",
			 "downloads.gradle.org", "github.com",
			 "release-assets.githubusercontent.com", "objects.githubusercontent.com")},
	{"@npm", HOSTS("registry.npmjs.org", "registry.yarnpkg.com", "repo.yarnpkg.com")},
	{"@nuget", HOSTS("api.nuget.org", "globalcdn.nuget.org")},
	{"@pypi", HOSTS("pypi.org", "files.pythonhosted.org")},
	{"@rubygems", HOSTS("rubygems.org", "index.rubygems.org")},
};

static int add_rule(const char *text, struct host_rules *rules, struct error *err)
{
	struct host_rule rule;

	if (host_rule_parse(text, &rule)) {
		*ARRAY_PUSH(rules) = rule;
		return 0;
	}
	(void)error_set(err, "\"%s\" is not a host", text);
	if (text_equal(text, "*"))
		return error_hint(err, "--net public, the default, admits every public host");
	if (strstr(text, "://"))
		return error_hint(err, "give HOST or HOST:PORT, without a scheme or a path");
	if (strpbrk(text, ", "))
		return error_hint(err, "give one host at a time; the option may repeat");
	return error_hint(err, "examples: example.org, *.example.org, example.org:22, 10.0.0.0/8, "
			       "[fd00::1]:8080, @npm");
}

static int unknown_set(const char *name, struct error *err)
{
	AUTO(bytes) struct bytes names = {0};

	for (size_t i = 0; i < LENGTH(sets); i++)
		bytes_printf(&names, " %s", sets[i].name);
	(void)error_set(err, "there is no set of hosts \"%s\"", name);
	return error_hint(err, "the sets:%s", bytes_text(&names));
}

int hostsets_expand(const char *value, struct host_rules *rules, struct error *err)
{
	if (*value != '@')
		return add_rule(value, rules, err);
	for (size_t i = 0; i < LENGTH(sets); i++) {
		if (strcasecmp(sets[i].name, value) != 0)
			continue;
		for (const char *const *host = sets[i].hosts; *host; host++)
			if (add_rule(*host, rules, err) < 0)
				return -1;
		return 0;
	}
	return unknown_set(value, err);
}

const char *hostsets_find(const struct host *host)
{
	struct host_rule rule;
	const struct host_rules rules = {.items = &rule, .count = 1};

	for (size_t i = 0; i < LENGTH(sets); i++)
		for (const char *const *text = sets[i].hosts; *text; text++)
			if (host_rule_parse(*text, &rule) && host_rules_admit(&rules, host, false))
				return sets[i].name;
	return NULL;
}
