#include "agents/commands.h"

#include <string.h>

#include "base/path.h"

#define DEFAULT_PROMPT "Continue where you left off."

/* Each list of flags has a space before and after every word. */
static const struct syntax {
	const char *name;
	const char *other_name; /* of an agent that was made from it; or NULL */
	/* What a flag takes. One that is in none of these takes the next word if that is no phrase.
	 */
	const char *switches, *with_value, *with_values;
	const char *with_task; /* the value is the prompt */
	const char
		*first_only; /* these choose the conversation or its place, or go with its task */
	const char *one_off; /* the flags and subcommands that make a run one-off */
	const char *subcommands; /* the others that take a prompt */
	const char *one_off_only, *terminal_only;
	/* How to ask for a one-off run, and for a conversation. */
	const char *say_one_off, *say_resume;
	/* What comes before the prompt: "--" as a word of its own, or a flag that ends with "=". */
	const char *say_one_off_prompt, *say_terminal_prompt;
	/* When it resumes on a terminal, opencode drops that prompt, and gemini sends it too soon.
	 */
	bool needs_typing;
} syntaxes[] = {
	{
		.name = "claude",
		.switches = " -p --print -c --continue --dangerously-skip-permissions "
			    "--allow-dangerously-skip-permissions --allow-account-switch --verbose "
			    "--ax-screen-reader --bare --brief --chrome --no-chrome --ide --tmux "
			    "--disable-slash-commands --exclude-dynamic-system-prompt-sections "
			    "--fork-session --forward-subagent-text --include-hook-events "
			    "--include-partial-messages --no-session-persistence --restricted "
			    "--replay-user-messages --safe-mode --strict-mcp-config ",
		.with_value =
			" --agents --append-system-prompt --system-prompt --settings -n --name "
			"--append-system-prompt-file --system-prompt-file --json-schema "
			"--plugin-dir --debug-file -r --resume ",
		.with_values = " --add-dir --allowedTools --allowed-tools --disallowedTools "
			       "--disallowed-tools --betas --file --mcp-config --tools ",
		.first_only = " -c --continue -r --resume --session-id --fork-session --from-pr "
			      "--teleport --file -w --worktree --tmux --input-format "
			      "--replay-user-messages ",
		.one_off = " -p --print ",
		.one_off_only = " --output-format --json-schema --max-turns --max-budget-usd "
				"--include-partial-messages --include-hook-events "
				"--forward-subagent-text --no-session-persistence "
				"--permission-prompts --permission-prompt-tool ",
		.say_one_off = "--print",
		.say_resume = "--resume",
		.say_one_off_prompt = "--",
		.say_terminal_prompt = "--",
	},
	{
		.name = "codex",
		.switches = " --dangerously-bypass-approvals-and-sandbox --yolo --full-auto --oss "
			    "--dangerously-bypass-hook-trust --approve-for-me --strict-config "
			    "--worktree --search --no-alt-screen --no-daemon --last --all --json "
			    "--include-non-interactive --skip-git-repo-check --trust --ephemeral "
			    "--ignore-user-config --ignore-rules ",
		.with_value = " -c --config -C --cd --add-dir -o --output-last-message "
			      "--output-schema ",
		.with_values = " -i --image ",
		.first_only =
			" --last --all --include-non-interactive -i --image --worktree -C --cd ",
		.one_off = " exec e ",
		.subcommands = " resume fork ",
		.one_off_only = " --json --color -o --output-last-message --output-schema --trust "
				"--skip-git-repo-check --ephemeral --ignore-user-config "
				"--ignore-rules --thread-source --cyber-access-program ",
		.terminal_only = " -a --ask-for-approval --search --no-alt-screen --no-daemon ",
		.say_one_off = "exec",
		.say_resume = "resume",
		.say_one_off_prompt = "--",
		.say_terminal_prompt = "--",
	},
	{
		.name = "gemini",
		.switches = " -y --yolo -d --debug -s --sandbox --skip-trust --screen-reader "
			    "--raw-output --accept-raw-output-risk ",
		.with_value = " --include-directories --allowed-tools --policy --admin-policy "
			      "--session-file ",
		.with_task = " -p --prompt -i --prompt-interactive ",
		.first_only = " -r --resume --session-id --session-file -w --worktree ",
		.one_off = " -p --prompt ",
		.one_off_only = " -o --output-format ",
		.say_resume = "--resume",
		.say_one_off_prompt = "--prompt=",
		.say_terminal_prompt = "--prompt-interactive=",
		.needs_typing = true,
	},
	{
		.name = "opencode",
		.other_name = "kilo",
		.switches =
			" -c --continue --fork --auto --pure --print-logs --thinking --mdns --mini "
			"--no-replay -i --interactive ",
		.with_value = " --title --dir ",
		.with_values = " -f --file ",
		.with_task = " --prompt ",
		.first_only =
			" -c --continue -s --session --fork --title -f --file --command --dir ",
		.one_off = " run ",
		.one_off_only = " --format --thinking --variant --attach -p --password -u "
				"--username -i --interactive ",
		.terminal_only = " --hostname --mdns --mdns-domain --cors --mini --no-replay "
				 "--replay-limit ",
		.say_one_off = "run",
		.say_resume = "--session",
		.say_one_off_prompt = "--",
		.say_terminal_prompt = "--prompt=",
		.needs_typing = true,
	},
	{
		.name = "copilot",
		.switches =
			" --yolo --allow-all --allow-all-tools --allow-all-paths --allow-all-urls "
			"--continue -s --silent --autopilot --plan --experimental --no-ask-user "
			"--no-color --trust-folder --fleet ",
		.with_value =
			" --add-dir --additional-mcp-config -n --name -C --log-dir --plugin-dir ",
		.with_values = " --allow-tool --deny-tool --allow-url --deny-url --available-tools "
			       "--excluded-tools --secret-env-vars ",
		.with_task = " -p --prompt -i --interactive ",
		.first_only = " --continue -r --resume --session-id --connect -n --name -C "
			      "--attachment --worktree --trust-folder --fleet ",
		.one_off = " -p --prompt ",
		.one_off_only = " -s --silent --output-format --share --share-gist ",
		.say_resume = "--resume",
		.say_one_off_prompt = "--prompt=",
		.say_terminal_prompt = "--interactive=",
	},
	{
		.name = "pi",
		.switches =
			" -p --print -c --continue -r --resume -a --approve --offline --verbose "
			"--no-session --no-tools --no-extensions --no-mcp --no-skills ",
		.with_value =
			" --system-prompt --append-system-prompt -n --name -e --extension --skill ",
		.first_only = " -c --continue -r --resume --session --session-id --fork -n --name ",
		.one_off = " -p --print ",
		.one_off_only = " --mode ",
		.say_one_off = "--print",
		.say_resume = "--session",
		.say_one_off_prompt = "--",
		.say_terminal_prompt = "--",
	},
	{
		.name = "qwen",
		.switches = " -y --yolo -d --debug -s --sandbox -c --continue --bare --safe-mode "
			    "--fork-session --screen-reader --include-partial-messages ",
		.with_value = " --include-directories --add-dir --allowed-tools --system-prompt "
			      "--append-system-prompt --mcp-config ",
		.with_task = " -p --prompt -i --prompt-interactive ",
		.first_only = " -c --continue -r --resume --session-id --fork-session --worktree "
			      "--input-format ",
		.one_off = " -p --prompt ",
		.one_off_only = " -o --output-format --json-schema --include-partial-messages ",
		.say_resume = "--resume",
		.say_one_off_prompt = "--prompt=",
		.say_terminal_prompt = "--prompt-interactive=",
	},
};

/* A flag as it was spelt, with its values. */
struct agent_flag {
	char *name;
	struct strings words;
};

struct agent_line {
	const struct syntax *syntax;
	struct agent_flag *items;
	size_t count, capacity;
	struct bytes task;
	bool is_one_off;
	bool awaits_id; /* the next operand names a conversation */
};

static void agent_line_cleanup(struct agent_line *line)
{
	ARRAY_EACH(flag, line) {
		free(flag->name);
		strings_cleanup(&flag->words);
	}
	free(line->items);
	bytes_cleanup(&line->task);
}

static bool is_among(const char *list, const char *word)
{
	AUTO(mem) char *spaced = text_format(" %s ", word);

	return list && !strchr(word, ' ') && strstr(list, spaced);
}

static bool is_named(const char *program, const char *name)
{
	const char *rest = name ? text_after(path_name(program), name) : NULL;

	return rest && (!*rest || is_among(" .exe .js ", rest));
}

static const struct syntax *find_syntax(const char *program)
{
	for (size_t i = 0; program && i < LENGTH(syntaxes); i++)
		if (is_named(program, syntaxes[i].name) ||
		    is_named(program, syntaxes[i].other_name))
			return &syntaxes[i];
	return NULL;
}

const char *command_agent(const char *program)
{
	const struct syntax *syntax = find_syntax(program);

	if (!syntax)
		return NULL;
	return is_named(program, syntax->name) ? syntax->name : syntax->other_name;
}

bool command_is_agent_process(const struct strings *argv)
{
	if (argv->count == 0)
		return false;
	if (!is_among(" node nodejs bun ", path_name(argv->items[0])))
		return find_syntax(argv->items[0]);
	for (size_t i = 1; i < argv->count; i++)
		if (*argv->items[i] != '-')
			return find_syntax(argv->items[i]);
	return false;
}

static bool is_flag(const char *word)
{
	return word[0] == '-' && word[1];
}

static void add_to_task(struct agent_line *line, const char *words)
{
	bytes_printf(&line->task, "%s%s", line->task.size ? " " : "", words);
}

/* How many of the words that follow a flag are its values. */
static size_t count_values(const struct syntax *syntax, const char *name, char *const *next)
{
	size_t count = 0;

	if (is_among(syntax->switches, name) || !*next)
		return 0;
	if (is_among(syntax->with_values, name)) {
		while (next[count] && !is_flag(next[count]))
			count++;
		return count;
	}
	if (is_among(syntax->with_value, name) || is_among(syntax->with_task, name))
		return !is_flag(*next) || strchr(*next, ' ');
	return !is_flag(*next) && !strpbrk(*next, " \n");
}

/* Gives how many of the next words it took. */
static size_t read_flag(struct agent_line *line, const char *word, char *const *next)
{
	const struct syntax *syntax = line->syntax;
	size_t length = word[1] == '-' ? strcspn(word, "=") : 2;
	char *name = text_copy_n(word, length);
	const char *attached = word[length] ? word + length + (word[length] == '=') : NULL;
	struct agent_flag *flag = ARRAY_PUSH(line);

	flag->name = name;
	line->is_one_off |= is_among(syntax->one_off, name);
	if (attached && word[1] != '-' && word[2] != '=' && is_among(syntax->switches, name)) {
		AUTO(mem) char *others = text_format("-%s", attached); /* as in -cp */

		strings_add(&flag->words, name);
		return is_flag(others) && !attached[1] ? read_flag(line, others, next) : 0;
	}

	size_t count = attached ? 0 : count_values(syntax, name, next);

	strings_add(&flag->words, word);
	for (size_t i = 0; i < count; i++)
		strings_add(&flag->words, next[i]);
	if (is_among(syntax->with_task, name) && (attached || count > 0))
		add_to_task(line, attached ? attached : *next);
	return count;
}

static void read_operand(struct agent_line *line, const char *word)
{
	bool is_first = line->task.size == 0;

	if (is_first && !line->is_one_off && is_among(line->syntax->one_off, word))
		line->is_one_off = true;
	else if (is_first && is_among(line->syntax->subcommands, word))
		line->awaits_id = true;
	else if (line->awaits_id && !strchr(word, ' '))
		line->awaits_id = false;
	else if (!text_equal(word, "-"))
		add_to_task(line, word);
}

static void read_command_line(struct agent_line *line, const struct strings *argv)
{
	bool flags_ended = false;

	for (size_t i = 1; i < argv->count; i++) {
		const char *word = argv->items[i];

		if (!flags_ended && text_equal(word, "--"))
			flags_ended = true;
		else if (!flags_ended && is_flag(word))
			i += read_flag(line, word, argv->items + i + 1);
		else
			read_operand(line, word);
	}
}

char *command_task(const struct strings *argv)
{
	AUTO(agent_line)
	struct agent_line line = {.syntax = argv->count ? find_syntax(argv->items[0]) : NULL};

	if (line.syntax)
		read_command_line(&line, argv);
	return text_copy_optional(line.task.data);
}

static bool is_kept(const struct syntax *syntax, const char *name, bool is_one_off)
{
	return !is_among(syntax->first_only, name) && !is_among(syntax->with_task, name) &&
	       !is_among(syntax->one_off, name) &&
	       !is_among(is_one_off ? syntax->terminal_only : syntax->one_off_only, name);
}

/* A single word could be taken for a subcommand or a number, and "-" for standard input. */
static void add_prompt(const char *lead, const char *prompt, struct strings *out)
{
	const char *end = strpbrk(prompt, " \n") ? "" : " ";

	if (text_equal(lead, "--")) {
		strings_add(out, lead);
		lead = "";
	}
	strings_take(out, text_format("%s%s%s", lead, prompt, end));
}

bool command_continue(const struct strings *argv, const struct continuation *continuation,
		      struct strings *out)
{
	const struct syntax *syntax = find_syntax(argv->items[0]);
	AUTO(agent_line) struct agent_line line = {.syntax = syntax};
	const char *prompt = continuation->prompt;

	if (!syntax) {
		strings_add_all(out, (const char *const *)argv->items);
		return false;
	}
	read_command_line(&line, argv);

	bool is_one_off = !continuation->has_terminal || (line.is_one_off && prompt);

	strings_add(out, argv->items[0]);
	if (is_one_off && syntax->say_one_off)
		strings_add(out, syntax->say_one_off);
	ARRAY_EACH(flag, &line)
		if (is_kept(syntax, flag->name, is_one_off))
			strings_add_all(out, (const char *const *)flag->words.items);
	if (continuation->id) {
		strings_add(out, syntax->say_resume);
		strings_add(out, continuation->id);
	}
	if (!is_one_off && prompt && continuation->id && syntax->needs_typing)
		return true;
	if (is_one_off)
		add_prompt(syntax->say_one_off_prompt, prompt ? prompt : DEFAULT_PROMPT, out);
	else if (prompt)
		add_prompt(syntax->say_terminal_prompt, prompt, out);
	return false;
}
