"""A home as people have one: a repository of dot files, hooks, registries and marked secrets."""
import json

from .trees import Link, Program

MARK = "marked4secret"
REGISTRY = "http://127.0.0.1:4873"

BASHRC = f"""
export DOTFILES=~/dotfiles
export PATH=~/bin:~/.local/share/../bin:~/.npm-global/bin:$PATH
for file in "$DOTFILES"/shell/*.sh; do . "$file"; done
[ -f ~/.secrets ] && . ~/.secrets
export MAMBA_ROOT_PREFIX=~/micromamba GITHUB_TOKEN={MARK}
eval "$(micromamba shell hook --shell bash)"
eval "$(mise activate bash --shims)"
"""
HOOK = {"hooks": [{"type": "command", "command": "python3 -B ~/dotfiles/claude/guard.py"}]}
HOME = {
    "dotfiles/bashrc": BASHRC, ".bashrc": Link("dotfiles/bashrc"),
    "dotfiles/shell/exports.sh": "export AWS_REGION=eu-west-1 NODE_ENV=test RUST_LOG=debug\n"
                                 f"export PYTHONUNBUFFERED=1 SENTRY_AUTH_TOKEN={MARK}\n",
    "dotfiles/shell/functions.sh": "greet() { echo hello; }\n", ".secrets": f"export A={MARK}\n",
    "dotfiles/bin/today": Program('#!/bin/sh\n. "$(dirname "$(readlink -f "$0")")/../lib/say"\n'),
    "dotfiles/lib/say": "echo today\n", "bin/today": Link("../dotfiles/bin/today"),
    "dotfiles/notes/accounts.txt": MARK, ".ssh/id_ed25519": MARK, ".netrc": MARK,
    "apps/lint-2.1/bin/lint": Program('#!/bin/sh\ncat "$(dirname "$(readlink -f "$0")")/../rules"'),
    "apps/lint-2.1/rules": "rules\n", ".local/bin/lint": Link("../../apps/lint-2.1/bin/lint"),
    "dotfiles/git/hooks/commit-msg": Program('#!/bin/sh\ngrep -q "^SHOP-" "$1"\n'),
    "dotfiles/git/ignore": "*.orig\n",
    "dotfiles/git/work": f"[user]\nemail = tess@work.example\n[github]\ntoken = {MARK}\n",
    ".config/git/config": "[core]\nhooksPath = ~/dotfiles/git/hooks\n"
                          "excludesFile = ~/dotfiles/git/ignore\n"
                          "[alias]\nlast = log -1 --format=%s\n",
    ".npmrc": f"ignore-scripts=true\nprefix=~/.npm-global\n@corp:registry={REGISTRY}/\n"
              f"update-notifier=false\n//127.0.0.1:4873/:_authToken={MARK}\n",
    ".npm-global/bin": None, ".npm-global/lib/node_modules": None,
    "registry/@corp/cart": json.dumps({"name": "@corp/cart", "dist-tags": {"latest": "1.2.3"},
                                       "versions": {"1.2.3": {"version": "1.2.3"}}}),
    ".config/pip/pip.conf": f"[global]\nindex-url = {REGISTRY}/simple\n",
    ".cargo/config.toml": f'[registries.corp]\nindex = "sparse+{REGISTRY}/"\ntoken = "{MARK}"\n',
    ".hgrc": f"[ui]\nusername = Tess\n[auth]\nwork.password = {MARK}\n",
    ".config/mise/config.toml": f'[env]\nTEAM = "payments"\nAPI_TOKEN = "{MARK}"\n',
    ".config/direnv/direnvrc": "use_shop() { export SHOP=open; }\n",
    ".claude/settings.json": json.dumps({"hooks": {"PreToolUse": [HOOK]}, "statusLine": {
        "type": "command", "command": "~/dotfiles/claude/status"}}),
    ".claude/CLAUDE.md": Link("../dotfiles/claude/CLAUDE.md"),
    "dotfiles/claude/CLAUDE.md": "@style.md\n", "dotfiles/claude/style.md": "Be brief.\n",
    "dotfiles/claude/guard.py": "import rules\nraise SystemExit(rules.STATUS)\n",
    "dotfiles/claude/rules.py": "STATUS = 2\n",
    "dotfiles/claude/status": Program("#!/bin/sh\necho idle\n"), "src/CLAUDE.md": "Test first.\n",
    "mcp/notes/server.js": 'console.log(require("./name"))', "mcp/notes/name.js": "exports.a = 1",
    "mcp/notes/.env": f"KEY={MARK}",
}
