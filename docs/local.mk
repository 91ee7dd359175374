dist_man_MANS = docs/ephemeral.1

# In the layout of the sources, with all that the pages link to, so that the links work.
nobase_dist_doc_DATA = \
	$(PROFILES) \
	README \
	docs/agents.md \
	docs/architecture.md \
	docs/archives.md \
	docs/changelog.md \
	docs/checkpoints.md \
	docs/ci.md \
	docs/commit.md \
	docs/config.md \
	docs/desktop.md \
	docs/diff.md \
	docs/editing.md \
	docs/ephemeral.1 \
	docs/formats.md \
	docs/git.md \
	docs/guide.md \
	docs/hooks.md \
	docs/ignored.md \
	docs/json.md \
	docs/limits.md \
	docs/network.md \
	docs/performance.md \
	docs/review.md \
	docs/review.png \
	docs/sandbox.md \
	docs/secrets.md \
	docs/sensitive.md \
	docs/sudo.md \
	docs/testing.md \
	docs/troubleshooting.md \
	docs/undo.md
