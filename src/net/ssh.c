#include "net/ssh.h"

#include "base/text.h"

char *ssh_make_config(unsigned proxy_port)
{
	return text_format("# Made by ephemeral. What ~/.ssh/config says comes first.\n"
			   "Host * !localhost !127.0.0.1 !::1\n"
			   "\tProxyCommand bash " SSH_CONNECT_PATH " %u '%%h' %%p\n",
			   proxy_port);
}

/* Of the programs that can open a socket, bash is the one that nearly every machine has. */
const char ssh_connect_script[] =
	"# Usage: bash ephemeral-connect PROXY-PORT HOST PORT\n"
	"# Joins its standard input and output to a tunnel through ephemeral's proxy.\n"
	"case $2 in *:*) target=[$2]:$3 ;; *) target=$2:$3 ;; esac\n"
	"exec 3<>\"/dev/tcp/127.0.0.1/$1\" || exit\n"
	"printf 'CONNECT %s HTTP/1.0\\r\\n\\r\\n' \"$target\" >&3\n"
	"read -r _ status _ <&3\n"
	"while read -r line <&3 && [ \"$line\" != $'\\r' ]; do :; done\n"
	"[ \"$status\" = 200 ] || { cat <&3 >&2; exit 1; }\n"
	"cat <&0 >&3 2>/dev/null &\n"
	"exec cat <&3\n";
