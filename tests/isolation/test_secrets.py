"""Secrets in the files that are shown stay out, and a commit of the agent's edit keeps them."""
import json
import random
import re
import tarfile

import pytest

from harness import faults
from harness.processes import wait_until
from harness.scene import GITCONFIG

MARK = "marked4secret"
SEARCH = ("grep -rlsa 'marked4secre[t]' ~ /etc /run /dev/.covers /proc/self/environ || true; "
          "git config --list | grep 'marked4secre[t]' || true")

# Each line holds the mark where a person or a tool would put a secret.
SHELL_LINES = [
    "export GITHUB_TOKEN=%s", 'export AWS_SECRET_ACCESS_KEY="/%s+x"', "PGPASSWORD='%s x'; export B",
    "export A=1 NPM_AUTH=%s C=2", "[ -d ~ ] && export OPENAI_API_KEY=%s", "# export OLD_TOKEN=%s",
    "export DATABASE_URL=postgres://me:%s@db/shop", ': "${SENTRY_DSN:=x}"; X_TOKEN="${X:-%s}"',
    "alias api='curl -H \"Authorization: Bearer %s\" https://a.example'",
    "alias db='mysql --password=%s shop'", "alias hub='hub --token %s'",
    "alias ask='ANTHROPIC_AUTH_TOKEN=%s claude'", "export OTHER=ghp_%s0123456789",
    "export BW_SESSION=%s0123456789abcdefABCDEF==", "export SLACK_WEBHOOK_URL=https://a.example/%s",
    "if true; then\n  export STRIPE_KEY=%s\nfi", "export LONG_SECRET=abc\\\n%s",
    'export DEPLOY_KEY="-----BEGIN PRIVATE KEY-----\n%s\n-----END PRIVATE KEY-----"',
    ": <<END\n-----BEGIN RSA PRIVATE KEY-----\n%s\n-----END RSA PRIVATE KEY-----\nEND",
    "f() { curl 'https://a.example/?x=1&api_key=%s'; }", "case 1 in 1) DB_PASS=%s ;; esac",
    ': "${HF_TOKEN:=%s}"', "alias c='curl -s -u me:%s https://a.example'",
    "export HOOK=https://hooks.example/T0A1/%sZr7Lm2Pw8Kd3", "alias m='mysql -u root -p%s shop'",
    "s() { sshpass -p '%s' ssh a; redis-cli -h a -a $X; }", "f() { echo Zr7Lm2Pw8K%s | tr a b; }",
    "export B64_TOKEN=$(echo -n me:%s | base64)", 'export CONN="Server=db;Password=%s;"',
    "alias up='echo %s | sudo -S apt update'", "up() { echo 'a %s'|sudo -kS true; }",
    "alias scan='mvn sonar:sonar -Dsonar.login=%s'", "alias s='scanner -D sonar.login=%s'",
    "export https_proxy=http://me:%s@proxy.example:3128"]
GIT_LINES = [
    '[url "https://me:%s@git.example/"]\n\tinsteadOf = https://git.example/',
    "[http]\n\textraHeader = Authorization: Basic %s",
    '[http "https://a.example"] extraheader = "PRIVATE-TOKEN: %s"', "[github]\n\ttoken = %s ; old",
    "[sendemail]\n\tsmtppass = %s", '[remote "r"]\n\turl = https://%s@git.example/a.git',
    '[credential]\n\thelper = "!f() { echo password=%s; }; f"',
    '[credential]\n\thelper = "!f() { echo \\"password=%s\\"; }; f"',
    "[http]\n\textraHeader = Authorization: \\\n  Bearer %s", "# url = https://me:%s@old.example"]
DISGUISED_GIT_LINES = ['[remote "s"]\n\turl = https://me:"%s"@git.example/',
                       '[remote "t"]\n\turl = https://me:%s\\\n@git.example/']
INNOCENT = """\
export PATH="$HOME/bin:$PATH" EDITOR=vim KEYTIMEOUT=1 TOKENIZERS_PARALLELISM=false
export GITHUB_TOKEN="$(gh auth token)" NPM_TOKEN=$GITHUB_TOKEN PASSWORD_STORE_DIR=~/.pass
export SSH_AUTH_SOCK=/run/user/1/agent MAX_THINKING_TOKENS=10000 AWS_PROFILE=production
export GOOGLE_APPLICATION_CREDENTIALS=/home/me/key.json TARGET=x86_64-unknown-linux-musl-gcc-12
alias pr='curl -H "Authorization: Bearer $GITHUB_TOKEN" ssh://git@a.example' gk='gpg --list-keys'
read_it() { local key="some name"; read -p "Password: " x; npm_config_update_notifier=false; }
alias token='gh auth token'
up() { echo "$PASSWORD" | sudo -S true; echo 3 | sudo tee /proc/sys/vm/drop_caches; }
alias pass=gopass db='mysql -p shop -P 3306' s3Base64EncodedUploadHelper=x
"""


def filled(lines):
    return "".join(line % MARK + "\n" for line in lines)


def read_home(project, name):
    return (project.home / name).read_bytes().decode()


def fill_home(project):
    shell = filled(SHELL_LINES)
    project.write_home({
        **dict.fromkeys([".profile", ".bashrc", ".bash_profile", ".bash_aliases", ".zshenv",
                         "dotfiles/zshrc", ".oh-my-zsh/custom/work.zsh"], shell),
        ".config/fish/config.fish": f"set -gx GITHUB_TOKEN {MARK}\n",
        ".zprofile": f"typeset -A TOKENS=(gh {MARK})\nAPI_KEYS=(\n  {MARK}\n)\n",
        ".config/fish/conf.d/work.fish": f"set --export NPM_TOKEN '{MARK}'\nexport A_KEY={MARK}\n",
        ".gitconfig": GITCONFIG + filled(GIT_LINES) + "[include]\n\tpath = ~/.gitconfig.work\n",
        ".gitconfig.work": filled(GIT_LINES + DISGUISED_GIT_LINES),
        ".config/git/config": filled(GIT_LINES),
        ".cargo/config.toml": f'[registries]\na = {{ index = "x", token = "{MARK}" }}\n',
        ".cargo/config": f"[registry]\n\"token\" = '{MARK}'\n"
                         f"[env]\nA_TOKEN = {{ value = '{MARK}' }}",
        ".config/mise/config.toml": f'[env]\nAPI_TOKEN = """\n{MARK}"""\n',
        ".claude.json": json.dumps({"projects": {
            "/other": {"mcpServers": {"db": {"env": {"A": MARK}}}, "history": ["cut \ud83d"]},
            str(project.home): {"hasTrustDialogAccepted": True, "lastPrompt": MARK}}}),
        **dict.fromkeys([
            ".npmrc", ".yarnrc.yml", ".pypirc", ".netrc", ".git-credentials", ".pgpass",
            ".bash_history", ".ssh/id_ed25519", ".aws/credentials", ".docker/config.json",
            ".cargo/credentials.toml", ".gem/credentials", ".m2/settings.xml",
            ".gradle/gradle.properties", ".config/gh/hosts.yml", ".config/pip/pip.conf",
            ".config/fish/fish_variables", ".config/anthropic/login.json", ".npm/_logs/a.log",
            ".claude/jobs/1/state.json", ".claude/next-release/state", ".claude/history.jsonl",
            ".claude/projects/-other/a.jsonl", ".claude/plugins/data/a/state",
            ".claude/backups/.claude.json.backup", ".codex/next-release.sqlite",
            ".gemini/next-release/state", ".config/opencode/next-release.json",
            ".local/share/opencode/next-release/state"], MARK)})
    (project.home / ".zshrc").symlink_to("dotfiles/zshrc")
    project.git("config", "submodule.lib.url", f"https://gitlab-ci-token:{MARK}@git.example/lib")
    project.git("config", "http.https://git.example/.extraheader", f"AUTHORIZATION: basic {MARK}")
    project.git("update-ref", "-m", f"pull https://ci:{MARK}@git.example/", "HEAD", "HEAD~")
    project.git("update-ref", "HEAD", "HEAD@{1}")
    project.host("git init -q --template= vendor/lib; "
                 "git init -q --bare --template= .git/modules/a/b")
    for name in "vendor/lib/.git", ".git/modules/a/b":
        project.git("--git-dir", name, "remote", "add", "origin", f"https://ci:{MARK}@git.example/")


OWN = {"default": [], "gh": [".config/gh/hosts.yml"], "ssh-agent": [],
       "claude": [".claude/.credentials.json"], "codex": [".codex/auth.json"],
       "gemini": [".gemini/oauth_creds.json"], "opencode": [".local/share/opencode/auth.json"]}


@pytest.mark.parametrize("profile", OWN)
def test_a_search_of_a_full_home_finds_only_the_agents_own(project, profile):
    fill_home(project)
    project.write_home({name: json.dumps({"token": MARK})
                        for names in OWN.values() for name in names})
    own = [str(project.home / name) for name in OWN[profile]]
    assert project.run(SEARCH, profile=profile, keep=True).out.split() == own
    assert project.changes() == {}
    assert project.resume(SEARCH, throwaway=True).out.split() == own
    assert project.resume(SEARCH).out.split() == own
    assert project.sessions() == {}
    assert not project.host(["grep", "-rl", MARK, project.state], status=1).out


@pytest.mark.parametrize("options", [{"discard": True}, {"live": True}, {"from": "HEAD"}])
def test_every_kind_of_run_is_shown_gits_config_without_its_token(project, options):
    project.git("remote", "add", "origin", f"https://ci:{MARK}@git.example/shop")
    project.host(f"git init -q tools; git -C tools config http.extraHeader 'Basic {MARK}'")
    before = project.read(".git/config")
    assert project.run(f"git remote get-url origin; {SEARCH}", **options).out == (
        "https://git.example/shop\n")
    assert project.read(".git/config") == before and project.sessions() == {}


def test_the_copies_are_valid_and_keep_their_settings(project):
    fill_home(project)
    out = project.run("""
        bash -n ~/.bashrc; zsh -n ~/.zshrc; zsh ~/.zprofile
        sh -n ~/.profile; fish -n ~/.config/fish/conf.d/work.fish
        bash -c '. ~/.bashrc; echo "$A$C [$GITHUB_TOKEN] $OPENAI_API_KEY"'
        fish -c 'echo "[$GITHUB_TOKEN]"'
        git config user.name; git config remote.t.url
        python3 -c 'import json, os, tomllib; os.chdir(os.environ["HOME"])
print(tomllib.load(open(".cargo/config.toml", "rb")), json.load(open(".claude.json")))'
        """, env="OPENAI_API_KEY=passed", profile="claude").out
    assert out.splitlines() == [
        "12 [] passed", "[]", "Tess Tester", "https://git.example/",
        "{'registries': {'a': {'index': 'x', 'token': ''}}} "
        f"{{'projects': {{'{project.home}': {{'hasTrustDialogAccepted': True}}}}}}"]


def test_what_is_no_secret_stays_as_it_is(project):
    gitconfig = GITCONFIG + """
[user]
    signingKey = key::ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOMqqnkVzrm0Sd/6UOoqKLsabgH5C9okWi0dh2l9GK
[credential]
    helper = store
[alias]
    auth = "shortlog -sn"
"""
    own = json.dumps({"mcpServers": {"a": {"env": {"TOKEN": MARK}}}, "big": 2 ** 70, "projects": {
        str(project.workspace): {"mcpServers": {"b": {"env": {"TOKEN": MARK}}}}}}, indent=1)
    stock = project.host("cat /etc/skel/.bashrc /etc/skel/.profile").out
    project.write_home({".bashrc": INNOCENT + stock, ".gitconfig": gitconfig, ".claude.json": own})
    project.write_home({".config/fish/config.fish": "set fish_key_bindings fish_vi_key_bindings"})
    project.write({".env": f"DATABASE_PASSWORD={MARK}\n"})
    script = "cat ~/.bashrc ~/.gitconfig ~/.claude.json .env ~/.config/fish/config.fish"
    assert project.run(script, profile="claude").out == project.host(script).out
    assert "Withheld" not in project.verb("policy", profile="claude").out


BASHRC = f"alias l=ls\nexport GITHUB_TOKEN={MARK}\nalias g=git\n"


@pytest.mark.parametrize("name", [".bashrc", ".config/fish/conf.d/work.fish"])
@pytest.mark.parametrize("edit", [
    "echo 'alias k=kubectl' >>$f", "sed -i s/=ls/=eza/ $f", "sed -i 1d $f", "chmod 600 $f",
    "sed -i '2i # before' $f; sed -i '3a # after' $f", "tac $f >$f.new; mv $f.new $f",
    "sed -i 's/^/\t/' $f"])
def test_a_commit_gives_what_the_edit_would_have_given_outside(project, name, edit):
    project.write_home({name: BASHRC})
    project.write({"twin": BASHRC})
    project.host(f"f=twin; {edit}")
    project.run(f"f=~/{name}; {edit}")
    assert not project.resume(SEARCH.replace("~", f"~/{name}")).out
    project.commit(allow_sensitive=True)
    assert read_home(project, name) == project.read("twin")
    assert (project.home / name).stat().st_mode == (project.workspace / "twin").stat().st_mode
    project.undo()
    assert read_home(project, name) == BASHRC


@pytest.mark.parametrize("name", [".bashrc", ".config/fish/conf.d/work.fish"])
@pytest.mark.parametrize("edit, rest", [
    ("echo new >$f", "new\n"), ("rm $f", ""), ("sed -i /TOKEN/d $f", "alias l=ls\nalias g=git\n"),
    ("printf new >$f", "new\n"),
    ("echo export GITHUB_TOKEN=own >$f", "export GITHUB_TOKEN=own\n# ")])
def test_the_secret_line_outlasts_an_edit_that_drops_it(project, name, edit, rest):
    project.write_home({name: BASHRC})
    project.run(f"f=~/{name}; {edit}", commit=True, allow_sensitive=True)
    assert read_home(project, name) == f"{rest}export GITHUB_TOKEN={MARK}\n"


def test_a_file_that_becomes_a_link_does_not_lose_its_secrets_unasked(project):
    project.write_home({".bashrc": BASHRC})
    project.run('mv ~/.bashrc bashrc; ln -s "$PWD/bashrc" ~/.bashrc')
    assert project.conflict_reasons() == {"withheld"}
    project.commit(allow_sensitive=True, status=123)
    assert read_home(project, ".bashrc") == BASHRC


def test_a_line_that_cannot_stand_alone_is_kept_as_a_comment(project):
    project.git("remote", "add", "origin", f"https://ci:{MARK}@git.example/shop")
    project.run("git remote set-url origin https://new.example/", commit=True, allow_sensitive=True)
    assert project.git("config", "--get-all", "remote.origin.url") == "https://new.example/"
    assert f"# \turl = https://ci:{MARK}@git.example/shop\n" in project.read(".git/config")


def test_the_agents_git_settings_join_the_users_token_and_need_no_yes_for_it(project):
    project.git("config", "http.extraHeader", f"Authorization: Basic {MARK}")
    project.run("git config user.name Agent; git commit -qm Work --allow-empty",
                export="../out.tar")
    with tarfile.open(project.workspace / "../out.tar") as archive:
        assert not any(MARK.encode() in archive.extractfile(member).read()
                       for member in archive if member.isfile())
    project.commit()
    assert project.git("config", "http.extraHeader") == f"Authorization: Basic {MARK}"
    assert project.git("config", "user.name") == "Agent"


@pytest.mark.parametrize("name", [".bashrc", ".config/fish/conf.d/work.fish"])
def test_a_token_that_the_user_renews_meanwhile_is_never_taken_back(project, name):
    text = BASHRC + "\n" * 5
    project.write_home({name: text})
    with project.running("pause", keep=True):
        assert project.changes() == {}
        project.write_home({name: text.replace(MARK, "renewed")})
    assert project.changes() == {}
    project.discard()
    project.run(f"echo last >>~/{name}")
    project.write_home({name: text})
    project.commit(allow_sensitive=True)
    assert read_home(project, name) == text + "last\n"


def test_a_running_and_a_killed_session_show_only_the_agents_edit(project):
    project.write_home({".bashrc": BASHRC})
    run = project.start("echo last >>~/.bashrc; pause")
    for step in run.kill, lambda: project.commit(allow_sensitive=True):
        assert re.findall(r"(?m)^# ([-+]\w.*)", project.diff()) == ["+last"]
        step()
    assert read_home(project, ".bashrc") == BASHRC + "last\n"


def test_a_resume_gives_no_secret_away_whatever_the_agent_has_put_around_its_line(project):
    project.write_home({".bashrc": f'export A_TOKEN="{MARK}"\n'})
    project.run("""sed -i '1i B_TOKEN="open' ~/.bashrc""")
    assert not project.resume(SEARCH).out


@pytest.mark.parametrize("seed", range(6))
def test_random_files_hide_all_and_come_back_whole(project, seed):
    """Git and bash are the judges of the copies."""
    chance = random.Random(seed)
    ending = "\r\n" if seed == 0 else "\n"
    shell = filled(chance.choices(SHELL_LINES, k=12)) + INNOCENT
    git = GITCONFIG + filled(chance.choices(GIT_LINES + DISGUISED_GIT_LINES[:seed % 3], k=8))
    git = git.replace("\n", ending)
    project.write_home({".bashrc": shell, ".gitconfig": git})
    keys = "git config --global --name-only --list | sed 's|//.*@|//|'"
    out = project.run(f"{SEARCH}; bash -n ~/.bashrc; {keys}; "
                      "echo '# end' | tee -a ~/.bashrc >>~/.gitconfig").out
    assert out == project.host(keys).out
    project.commit(allow_sensitive=True)
    assert read_home(project, ".bashrc") == shell + "# end\n"
    assert read_home(project, ".gitconfig") == git + "# end\n"


def test_policy_says_what_is_withheld_and_each_way_passes_it(project):
    project.write_home({".bashrc": BASHRC, ".gitconfig": GITCONFIG + filled(GIT_LINES[:1])})
    project.env["GITHUB_TOKEN"] = MARK
    out = project.verb("policy").out
    assert MARK not in out
    ways = re.findall(r"; to pass it: (.*)", out)
    assert ways == ["--with-secrets ~/.gitconfig", "--env GITHUB_TOKEN"]
    script = f"git config --list | grep -c {MARK}; . ~/.bashrc; echo $GITHUB_TOKEN"
    words = " ".join(ways).split()
    assert project.ephemeral("--keep", *words, "sh", "-c", script).out == f"1\n{MARK}\n"
    assert project.resume(script).out == f"1\n{MARK}\n"


def test_a_clone_cannot_ask_for_secrets_and_the_user_can_name_more_files(project):
    project.write_home({".bashrc": BASHRC, ".tool.ini": f"[a]\nsize = 1\npassword = {MARK}\n",
                        ".config/ephemeral/config": "ro = ~/.tool.ini\n"
                                                    "without-secrets = ~/.tool.ini\n"})
    project.write({".ephemeral.conf": "with-secrets = ~/.bashrc\n"})
    assert project.run(f"grep size ~/.tool.ini; {SEARCH}").out == "size = 1\n"


def test_a_file_too_large_to_search_is_refused_until_it_is_hidden(project):
    with open(project.home / ".bashrc", "w") as file:
        file.truncate(65 << 20)
    assert "over 64 MiB" in project.run("true", status=125).err
    project.run("test ! -e ~/.bashrc", hide=project.home / ".bashrc")


def test_a_proxy_in_the_users_files_does_not_cut_the_sandbox_off(project):
    project.write_home({".bashrc": "export https_proxy=http://$(hostname):7890\n",
                        ".gitconfig": GITCONFIG + "[http]\n\tproxy = http://localhost:7890\n"})
    script = '. ~/.bashrc; echo "$https_proxy $(git config http.proxy)"'
    assert project.run(script, net="allow").out == "http://127.0.0.1:31280 \n"
    assert project.run(script, net="host").out.count("7890") == 2


def test_git_is_asked_about_a_config_only_once_it_has_changed(project):
    spy = project.scratch()
    (spy / "git").write_text(f'#!/bin/sh\necho "$*" >>{spy}/calls\nexec /usr/bin/git "$@"\n')
    (spy / "git").chmod(0o755)
    project.write_home({".gitconfig": GITCONFIG + "[include]\npath = one\n", "one": "[a]\nb = 1\n",
                        "two": "[a]\nb = 2\n"})
    project.env["PATH"] = f"{spy}:{project.env['PATH']}"

    def start():
        (spy / "calls").write_text("")
        out = project.run(["/usr/bin/git", "config", "a.b"], discard=True).out
        return out, (spy / "calls").read_text().count("config --file")

    assert [start(), start()] == [("1\n", 1), ("1\n", 0)]
    project.write_home({".gitconfig": GITCONFIG + "[include]\npath = two\n"})
    assert start() == ("2\n", 1)
    (answer,) = (project.state / "git-config").iterdir()
    answer.write_bytes(answer.read_bytes().replace(b"two", b"one"))
    assert start() == ("2\n", 1)


# hide

@pytest.mark.parametrize("value", [
    "/.env", ".env secrets", ".env,secrets", ".env;secrets", "{.env,secrets}", ".en?", '[".env"]',
    "**/.env", ".env*", "/secrets/", "'.env' 'secrets'", "secrets\\key", "`.env`"])
def test_a_hide_that_would_miss_its_file_is_refused(project, value):
    project.write({".env": MARK, "secrets/key": MARK})
    assert "hide" in project.run("cat .env", hide=value, status=125).err
    project.write({".ephemeral.conf": f"hide = {value}\n"})
    result = project.run("cat .env secrets/key", status=125)
    assert ".ephemeral.conf:1" in result.err and not result.out


def test_a_hide_of_an_odd_or_absent_name_is_no_error(project):
    project.write({"app/[id]/key": MARK, "a b": MARK, "a": ""})
    assert not project.run(SEARCH, hide=["app/[id]/key", "a b", "My Documents", "/absent"]).out


@pytest.mark.parametrize("hidden, save", [
    (".env", "sed -i s/old/new/ .env"), (".env", "mv .env old; cp old .env; rm old"),
    ("later/.env", "mkdir later; cp .env later"),
    ("keys", "mv keys gone; mkdir keys; mv gone/a keys; rmdir gone"),
    ("keys/a", "cp -r keys new; rm -r keys; mv new keys")])
def test_a_live_run_keeps_a_path_covered_when_the_host_replaces_it(project, hidden, save):
    project.write({".env": f"old {MARK}\n", "keys/a": MARK})
    search = ["exec", "--", "grep", "-rqs", MARK, hidden]
    with project.running("pause", live=True, hide=hidden):
        for _ in range(2):
            project.host(save)
            wait_until(lambda: project.ephemeral(*search, status=None).status == 1)
            project.host(["grep", "-rq", MARK, hidden])
            project.host("rm -rf later")


def test_a_live_run_ends_and_says_why_when_a_path_cannot_be_covered(project):
    """At the start there is one watch for each directory on the way."""
    result = faults.traced(
        project, ["trace=inotify_add_watch", "inject=inotify_add_watch:error=ENOSPC:when=3+"],
        "--live", "--hide", "later/.env", "sh", "-c", "mkdir later; sleep 600", status=137)
    assert re.search(r"killed: cannot keep \S+/later/.env covered", result.err)


def test_a_live_run_keeps_a_file_read_only_and_a_token_out_after_the_host_saves(project):
    project.write({".ephemeral.conf": "timeout = 1h\n"})
    project.git("remote", "add", "origin", f"https://ci:{MARK}@git.example/shop")
    script = f"! test -w .ephemeral.conf && ! grep -q {MARK} .git/config"
    with project.running("pause", live=True):
        project.host("sed -i s/1h/2h/ .ephemeral.conf; git config a.b c")
        wait_until(lambda: project.ephemeral("exec", "--", "sh", "-c", script,
                                             status=None).status == 0)
