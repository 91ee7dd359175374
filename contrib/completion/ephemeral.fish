# Completion for fish. The program knows the verbs, options and sessions; see src/cli/complete.c.

function __ephemeral_complete
    set -l words (commandline --tokenize --current-process --cut-at-cursor)
    set -l token (commandline --current-token --cut-at-cursor)
    set -e words[1]
    set -l answer (command ephemeral --complete $words "$token" 2>/dev/null)
    or return
    set -l heading (string split ' ' -- $answer[1])
    set -e answer[1]

    if test $heading[1] = command
        set -l line (string escape -- $words) "$token"
        string join \n -- $answer
        complete --do-complete (string join ' ' -- $line[$heading[2]..-1] | string collect -a)
        return
    end

    set -l prefix (string sub --length $heading[2] -- "$token")
    set -l typed (string sub --start (math $heading[2] + 1) -- "$token")
    switch $heading[1]
        case files
            # A command without completions of its own gets fish's for files.
            set answer (complete --do-complete "__ephemeral_files $typed")
        case directories
            set answer (__fish_complete_directories "$typed" '')
        case variables
            set answer (set --names --export)
    end
    string join \n -- "$prefix"$answer
end

complete --command ephemeral --no-files --arguments '(__ephemeral_complete)'
