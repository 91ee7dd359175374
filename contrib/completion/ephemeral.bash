# shellcheck shell=bash
# Completion for bash. The program knows the verbs, options and sessions; see src/cli/complete.c.

# Bash splits words at = and :. This fills the caller's words with whole ones, up to the cursor,
# and its starts with the index of each in COMP_WORDS.
_ephemeral_join_words() {
	local line=${COMP_LINE:0:COMP_POINT} piece index

	for ((index = 0; index <= COMP_CWORD; index++)); do
		if ((index == 0)) || [[ $line == [[:space:]]* ]]; then
			words+=('')
			starts+=("$index")
			line=${line#"${line%%[![:space:]]*}"}
		fi
		piece=${line:0:${#COMP_WORDS[index]}}
		words[-1]+=$piece
		line=${line:${#piece}}
	done
}

_ephemeral_command() {
	if declare -F _command_offset >/dev/null; then
		_command_offset "$1"
	elif (($1 == COMP_CWORD)); then
		compopt -o filenames
		mapfile -t COMPREPLY < <(compgen -c -- "$2")
	else
		compopt -o default
	fi
}

_ephemeral() {
	local words=() starts=() answer kind number

	COMPREPLY=()
	_ephemeral_join_words
	mapfile -t answer < <(command ephemeral --complete "${words[@]:1}" 2>/dev/null)
	read -r kind number <<<"${answer[0]-}"
	answer=("${answer[@]:1}")
	case $kind in
	files) compopt -o default ;;
	directories) compopt -o dirnames ;;
	variables) mapfile -t COMPREPLY < <(compgen -e -- "${words[-1]:number}") ;;
	command) _ephemeral_command "${starts[number]}" "${words[-1]}" ;;
	esac
	# Where @ ends a word, as it does by default, bash replaces only what starts there.
	if [[ $kind == words && ${words[-1]} == *@* && $COMP_WORDBREAKS == *@* ]]; then
		answer=("${answer[@]#"${words[-1]%%@*}"}")
	fi
	COMPREPLY+=("${answer[@]%%$'\t'*}")
}

complete -F _ephemeral ephemeral
