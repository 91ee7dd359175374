# "make check" runs the unit tests. tests/run also runs the black-box tests.
TESTS = $(check_PROGRAMS)
EXTRA_DIST += tests/unit/unit.h

# A program tests/unit/NAME is built from tests/unit/NAME.c and linked with these.
LDADD = $(VERB_LIBS) $(CMOCKA_LIBS)

if HAVE_CMOCKA
check_PROGRAMS += \
	tests/unit/test_base_files \
	tests/unit/test_base_rule \
	tests/unit/test_base_text \
	tests/unit/test_net \
	tests/unit/test_policy_envfile \
	tests/unit/test_policy_layout \
	tests/unit/test_policy_settings \
	tests/unit/test_review \
	tests/unit/test_sandbox_modes \
	tests/unit/test_selection_rule
else
check-local:
	@echo "the unit tests need cmocka: install libcmocka-dev or libcmocka-devel" >&2; exit 1
endif
