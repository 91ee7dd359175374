/* A config gives known keys, or an error that names the file. Its values then get expanded. */
#include "config/conf.h"
#include "config/expand.h"
#include "config/options.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(setting_list) struct setting_list list = {0};
	AUTO(bytes) struct bytes text = {0};
	struct error err;

	bytes_add(&text, data, size);
	if (conf_parse("config", bytes_text(&text), size, &list, &err) < 0) {
		assert(text_after(err.message, "config"));
		return 0;
	}
	ARRAY_EACH(setting, &list) {
		assert(option_find(setting->key));
		if (setting->value)
			free(expand_text(&(struct expansion){.home = "/home"}, setting->value,
					 &err));
	}
	return 0;
}
