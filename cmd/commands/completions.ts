import { Failure } from "../../lib/base/failure.ts";
import { defineCommand } from "../cli/command.ts";
import { candidatesFor } from "../cli/completion.ts";

/** Each script calls `lattices complete`, so it never goes stale, and falls back to file names. */
const SCRIPTS = {
  bash: `_lattices() {
  local word rest
  COMPREPLY=()
  while IFS=$'\\t' read -r word rest; do
    COMPREPLY+=("$word")
  done < <(lattices complete -- "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _lattices lattices
`,
  zsh: `#compdef lattices
_lattices() {
  local -a lines
  lines=(\${(f)"$(lattices complete -- "\${(@)words[2,CURRENT]}" 2>/dev/null)"})
  lines=("\${(@)lines/$'\\t'/:}")
  if (( $#lines )); then _describe lattices lines; else _files; fi
}
if [[ $funcstack[1] == _lattices ]]; then _lattices "$@"; else compdef _lattices lattices; fi
`,
  fish: `function __lattices_complete
    set -l typed (commandline -ct)
    set -l words (commandline -opc)
    set -e words[1]
    set -l lines (lattices complete -- $words "$typed" 2>/dev/null)
    if set -q lines[1]
        printf '%s\\n' $lines
    else
        __fish_complete_path "$typed"
    end
end
complete -c lattices -f -a '(__lattices_complete)'
`,
};

export const completions = defineCommand({
  description: "Print a shell's completion script",
  example: "source <(lattices completions zsh)",
  args: { shell: { type: "positional", valueHint: Object.keys(SCRIPTS).join("|"), description: "Your shell" } },
  async run({ args: { shell }, print }) {
    const script = Object.entries(SCRIPTS).find(([name]) => name === shell)?.[1];
    if (!script) throw new Failure("invalid_argument", `There is no script for "${shell}".`, "Name bash, zsh or fish.");
    print({ shell, script }, script);
  },
});

export const complete = defineCommand({
  description: "List what the last word could become, for the completion scripts",
  example: "lattices complete -- browser cl",
  hidden: true,
  passesOn: true,
  async run({ root, passedOn, print }) {
    const lines = (await candidatesFor(root, passedOn)).map(({ word, description }) =>
      description ? `${word}\t${description.split(/\.\s|\.$|\n/)[0]}` : word,
    );
    print({ lines }, lines.map((line) => `${line}\n`).join(""));
  },
});
