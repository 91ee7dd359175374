apparmordir = $(pkgdatadir)/apparmor
dist_apparmor_DATA = contrib/apparmor/ephemeral

include contrib/ci/local.mk
include contrib/completion/local.mk
