# "make bench" measures this build. "make bench ROWS='start diff'" measures only those rows.
.PHONY: bench
bench: all
	@EPHEMERAL_TEST_BUILD='$(abs_builddir)' $(srcdir)/tests/bench/run $(ROWS)
