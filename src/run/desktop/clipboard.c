/* Only an image is fetched. Text on the clipboard is often a password, and the terminal pastes it.
 */
#include <string.h>
#include <unistd.h>

#include "base/fs/fs.h"
#include "base/process.h"
#include "run/desktop/desktop.h"

#define PNG_START "\211PNG"
/* The keys wait meanwhile, and the clipboard's owner may hang. */
#define PATIENTLY "timeout", "-s", "KILL", "2"

static bool is_set(const char *name)
{
	const char *value = getenv(name);

	return value && *value;
}

bool clipboard_is_there(void)
{
	return is_set("WAYLAND_DISPLAY") || is_set("DISPLAY");
}

static bool fetch(const char *const *argv, struct bytes *image)
{
	const struct process process = {.argv = argv, .dir = "/", .detached = true};
	AUTO(bytes) struct bytes complaint = {0};
	struct error ignored;

	bytes_truncate(image, 0);
	return process_capture(&process, &(struct bytes){0}, image, &complaint, &ignored) == 0 &&
	       text_after(bytes_text(image), PNG_START);
}

void clipboard_fetch_image(const struct desktop *desktop)
{
	static const char *const by_wayland[] = {PATIENTLY, "wl-paste", "--type", "image/png",
						 NULL};
	static const char *const by_x11[] = {PATIENTLY, "xclip",     "-selection", "clipboard",
					     "-t",	"image/png", "-o",	   NULL};
	AUTO(bytes) struct bytes image = {0};

	unlinkat(desktop->dir, DESKTOP_IMAGE, 0);
	/* Without the file, the agent says that the clipboard has no image. */
	if ((is_set("WAYLAND_DISPLAY") && fetch(by_wayland, &image)) ||
	    (is_set("DISPLAY") && fetch(by_x11, &image)))
		best_effort(fs_create(desktop->dir, DESKTOP_IMAGE, image.data, image.size, 0600));
}
