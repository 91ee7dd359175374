/* What the shells' completion scripts ask of "ephemeral --complete". */
#pragma once

/* words are those after the program's name, up to the one being typed, and end with NULL. */
void complete_print(char *const *words);
