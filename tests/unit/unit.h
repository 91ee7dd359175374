/* cmocka, with the headers that it needs before it. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define TEST(name) static void name(void **state __attribute__((unused)))

/* Compares a string that the caller would have to free. */
#define assert_gives(call, expected)                                                               \
	do {                                                                                       \
		char *given = (call);                                                              \
                                                                                                   \
		assert_string_equal(given, expected);                                              \
		free(given);                                                                       \
	} while (0)
