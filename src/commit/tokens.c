#include "commit/tokens.h"

#include <jansson.h>

/* A login file with this name must have these members, in this object. */
static const struct shape {
	const char *file, *object;
	const char *tokens[2];
	const char *expiry;
} shapes[] = {
	{".credentials.json", "claudeAiOauth", {"accessToken", "refreshToken"}, "expiresAt"},
};

static const struct shape *shape_for(const char *name)
{
	for (size_t i = 0; i < LENGTH(shapes); i++)
		if (text_equal(name, shapes[i].file))
			return &shapes[i];
	return NULL;
}

static bool fits_shape(json_t *login, const struct shape *shape)
{
	json_t *object = json_object_get(login, shape->object);

	for (size_t i = 0; i < LENGTH(shape->tokens); i++)
		if (json_string_length(json_object_get(object, shape->tokens[i])) == 0)
			return false;
	return json_is_number(json_object_get(object, shape->expiry));
}

static double expiry_of(json_t *login, const struct shape *shape)
{
	return json_number_value(
		json_object_get(json_object_get(login, shape->object), shape->expiry));
}

/* For a file of no known shape, the host's is the model: no text in it may have become empty. */
static bool fits_model(json_t *login, json_t *model)
{
	const char *key;
	json_t *value;

	if (json_string_length(model) > 0)
		return json_string_length(login) > 0;
	json_object_foreach(model, key, value) if (!fits_model(json_object_get(login, key),
							       value)) return false;
	return true;
}

const char *tokens_objection(const char *name, const struct bytes *ours, const struct bytes *theirs,
			     bool host_changed)
{
	json_auto_t *login = json_loadb(bytes_text(ours), ours->size, JSON_REJECT_DUPLICATES, NULL);
	json_auto_t *model = json_loadb(bytes_text(theirs), theirs->size, 0, NULL);
	const struct shape *shape = shape_for(name);

	if (shape ? !fits_shape(login, shape)
		  : ours->size == 0 || (model && (!login || !fits_model(login, model))))
		return "it holds no valid login";
	if (host_changed && theirs->size == 0)
		return "the host has logged out meanwhile";
	if (!shape || !fits_shape(model, shape))
		return !shape && host_changed ? "the host's is newer" : NULL;
	if (expiry_of(login, shape) < expiry_of(model, shape) ||
	    (host_changed && expiry_of(login, shape) <= expiry_of(model, shape)))
		return "the host's is newer";
	return NULL;
}
