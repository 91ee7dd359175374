/* Finds the removed line that each added one was made from, and the words in which they differ. */
#pragma once

#include "review/diff/page.h"

/* Sets the partners and spans of the page's lines. */
void emphasis_add(struct page *page);
