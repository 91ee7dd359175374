dist_man_MANS = docs/ephemeral.1
