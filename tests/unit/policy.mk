if HAVE_CMOCKA
check_PROGRAMS += \
	tests/unit/test_policy_envfile \
	tests/unit/test_policy_layout \
	tests/unit/test_policy_settings \
	tests/unit/test_sandbox_modes
endif
