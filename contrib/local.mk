apparmordir = $(pkgdatadir)/apparmor
dist_apparmor_DATA = contrib/apparmor/ephemeral

include contrib/completion/local.mk
