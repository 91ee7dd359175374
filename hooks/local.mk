readyhooksdir = $(pkgdatadir)/hooks
dist_readyhooks_SCRIPTS = \
	hooks/audit-log \
	hooks/notify \
	hooks/protect-paths \
	hooks/refuse-secrets \
	hooks/run-check
