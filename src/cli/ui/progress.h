/* One line on the terminal that shows the phases of base/progress.h, once they have taken a second.
 */
#pragma once

#include <stdbool.h>

/* Even if it is on, nothing is shown where standard error is no terminal, or in the background. */
void progress_line_switch(bool is_on);
/* Clears the line, and keeps it away until the resume, so that a message can be printed. */
void progress_line_pause(void);
void progress_line_resume(void);
