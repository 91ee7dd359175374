#include <jansson.h>
#include <string.h>

#include "base/json_members.h"
#include "overlay/servers.h"

#define KEY "mcpServers"
#define INDENT "  "

/* What is absent or no object is empty. project is NULL for the user's own servers. */
static json_t *read_servers(const struct bytes *text, const char *project)
{
	const char *at = json_members_start(bytes_text(text));

	if (project && (at = json_members_find(at, "projects")))
		at = json_members_find(at, project);
	at = at ? json_members_find(at, KEY) : NULL;

	json_auto_t *servers = at ? json_loads(at, JSON_DISABLE_EOF_CHECK, NULL) : NULL;

	return json_is_object(servers) ? json_incref(servers) : json_object();
}

static bool is_same(json_t *a, json_t *b)
{
	return a == b || json_equal(a, b);
}

/* Gives false if target has changed that server too, and otherwise. */
static bool carry_server(const char *name, json_t *before, json_t *after, json_t *target)
{
	json_t *old = json_object_get(before, name), *new = json_object_get(after, name);
	json_t *present = json_object_get(target, name);

	if (is_same(old, new) || is_same(present, new))
		return true;
	if (!is_same(present, old))
		return false;
	return (new ? json_object_set(target, name, new) : json_object_del(target, name)) == 0;
}

/* As the agent indents it. */
static void format_servers(json_t *servers, const char *margin, struct bytes *out)
{
	AUTO(mem) char *text = json_dumps(servers, JSON_INDENT(sizeof(INDENT) - 1));

	if (!text)
		mem_exhausted();
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
		bytes_printf(out, "%s%s%s", line, rest ? "\n" : "", rest ? margin : "");
}

static bool carry_scope(const struct bytes *before, const struct bytes *after, const char *project,
			struct bytes *target)
{
	json_auto_t *old = read_servers(before, project);
	json_auto_t *new = read_servers(after, project);
	json_auto_t *present = read_servers(target, project);
	json_auto_t *result = json_copy(present);
	AUTO(bytes) struct bytes value = {0};
	const char *name;
	json_t *server;

	json_object_foreach(old, name,
			    server) if (!carry_server(name, old, new, result)) return false;
	json_object_foreach(new, name,
			    server) if (!carry_server(name, old, new, result)) return false;
	if (json_equal(result, present))
		return true;
	if (target->size == 0)
		bytes_add_text(target, "{}\n");
	format_servers(result, project ? INDENT INDENT INDENT : INDENT, &value);

	const char *const in_project[] = {"projects", project, KEY, NULL};

	return json_members_set(target, project ? in_project : in_project + 2, value.data);
}

static void list_own_projects(const struct layout *layout, const struct bytes *text,
			      struct strings *projects)
{
	AUTO(json_member) struct json_member entry = {0};
	const char *at = json_members_find(json_members_start(bytes_text(text)), "projects");

	while (at && (*at == '{' || *at == ',') && json_members_next(&at, &entry) > 0)
		if (layout_is_own_project(layout, entry.key) &&
		    !strings_contain(projects, entry.key) &&
		    projects->count < SERVERS_PROJECT_LIMIT)
			strings_add(projects, entry.key);
}

bool servers_carry(const struct layout *layout, const struct bytes *before,
		   const struct bytes *after, struct bytes *target)
{
	AUTO(strings) struct strings projects = {0};

	list_own_projects(layout, before, &projects);
	list_own_projects(layout, after, &projects);
	ARRAY_EACH(project, &projects)
		if (!carry_scope(before, after, *project, target))
			return false;
	return carry_scope(before, after, NULL, target);
}

static bool leads_to(const struct layout *layout, const struct bytes *before,
		     const struct bytes *after)
{
	AUTO(bytes) struct bytes result = {0};

	bytes_add(&result, bytes_text(before), before->size);
	return servers_carry(layout, before, after, &result) && bytes_equal(&result, after);
}

bool servers_are_all_that_differs(const struct layout *layout, const struct bytes *a,
				  const struct bytes *b)
{
	return leads_to(layout, a, b) || leads_to(layout, b, a);
}

bool servers_text_is_whole(const struct bytes *text)
{
	AUTO(json_member) struct json_member member = {0};
	const char *at = json_members_start(bytes_text(text));
	int found = *at == '{' ? 1 : -1;

	while (found > 0)
		found = json_members_next(&at, &member);
	return found == 0;
}
