/* An env file gives only NAME=VALUE, or an error that names the file. */
#include "config/envfile.h"

#include "config/conf.h"
#include "config/values.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(setting_list) struct setting_list list = {0};
	AUTO(bytes) struct bytes text = {0};
	struct error err;

	bytes_add(&text, data, size);
	if (envfile_parse("secrets", bytes_text(&text), size, &list, &err) < 0) {
		assert(text_after(err.message, "secrets"));
		return 0;
	}
	ARRAY_EACH(setting, &list)
		assert(value_is_variable(setting->value) && strchr(setting->value, '='));
	return 0;
}
