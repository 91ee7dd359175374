cidir = $(pkgdatadir)/ci
dist_ci_DATA = \
	contrib/ci/github-agents.yml \
	contrib/ci/github-checks.yml \
	contrib/ci/gitlab-ci.yml
