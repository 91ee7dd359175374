bashcompletiondir = $(datadir)/bash-completion/completions
zshcompletiondir = $(datadir)/zsh/site-functions
fishcompletiondir = $(datadir)/fish/vendor_completions.d

dist_bashcompletion_DATA = contrib/completion/ephemeral.bash
dist_zshcompletion_DATA = contrib/completion/_ephemeral
dist_fishcompletion_DATA = contrib/completion/ephemeral.fish
