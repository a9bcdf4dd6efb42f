// Codex has no tool to read or search with: it runs `cat`, `sed` and `rg`. So that those need no more approval than
// another agent's reads, this recognises scripts that can do nothing else. Codex's own label is a guess, and calls
// `rg --pre` a search. Whatever is not listed here is a command.
import { resolve } from 'node:path';

interface Reader {
  flags?: RegExp;
  /** Options that take the next word, and what that word may be. */
  valued?: [option: RegExp, value: RegExp];
  /** What its first operand must be, where that is no path. */
  script?: RegExp;
  /** Without a path it reads the working directory, not its input. */
  browses?: boolean;
}

const ANY = /^/;
const ENDS: Reader = { flags: /^-[nc]?\d+$/, valued: [/^-[nc]$/, /^[+-]?\d+$/] };

const READERS = new Map<string, Reader>([
  ['cat', { flags: /^-[Abenstv]+$/ }],
  ['nl', { flags: /^-ba$/ }],
  ['head', ENDS],
  ['tail', ENDS],
  ['wc', { flags: /^-[clmw]+$/ }],
  ['pwd', { browses: true }],
  ['ls', { flags: /^-[1AFRSadhlrt]+$/, browses: true }],
  ['sed', { flags: /^-n$/, script: /^(\d+(,(\d+|\$))?p;?)+$/ }],
  [
    'grep',
    {
      flags: /^(-[EFHIchilnorsvwx]+|-[ABCm]\d+|--(include|exclude|exclude-dir)=.*)$/,
      valued: [/^-[ABCm]$/, /^\d+$/],
      script: ANY,
      browses: true,
    },
  ],
  [
    'rg',
    {
      flags:
        /^(-[FHINPSUcilnosuvwx]+|-[ABCm]\d+|--(files|files-with-matches|fixed-strings|hidden|ignore-case|line-number|no-heading|no-ignore|(glob|type)=.*))$/,
      valued: [/^(-[ABCTgmt]|--(glob|type|context|max-count|max-depth))$/, ANY],
      script: ANY,
      browses: true,
    },
  ],
]);

/** An operator, or a word in which a shell expands nothing. */
const TOKEN =
  /[ \t]*(?:(&&|\|\|?|;|\n)|((?:[\p{L}\p{N}_@+:,./-]|(?<=\w)=|'[^']*'|"(?:[^"$`\\!]|\\[^"$`\\!\n])*")+))/guy;

/** The words of each command, or undefined if the script has any other syntax. */
function split(script: string): string[][] | undefined {
  const commands: string[][] = [[]];
  let length = 0;
  for (const [whole, operator, word = ''] of script.matchAll(TOKEN)) {
    length += whole.length;
    if (operator) commands.push([]);
    else commands.at(-1)?.push(word.replace(/'([^']*)'|"([^"]*)"/g, '$1$2'));
  }
  return length === script.length ? commands.filter((words) => words.length > 0) : undefined;
}

function operandsOf([program = '', ...words]: string[]): string[] | undefined {
  const reader = READERS.get(program);
  if (!reader) return undefined;
  const operands = [];
  let script = reader.script;
  for (let word = words.shift(); word !== undefined; word = words.shift()) {
    if (!word.startsWith('-')) operands.push(word);
    else if (reader.valued?.[0].test(word) ? !reader.valued[1].test(words.shift() ?? '') : !reader.flags?.test(word)) {
      return undefined;
    } else if (word === '--files') script = undefined;
  }
  if (script && !script.test(operands.shift() ?? '')) return undefined;
  return operands.length === 0 && reader.browses ? ['.'] : operands;
}

/** Undefined unless all that the POSIX script can do is read these paths. */
export function pathsRead(script: string, cwd: string): string[] | undefined {
  const lists = split(script.trim())?.map(operandsOf);
  if (!lists?.every((list) => list !== undefined)) return undefined;
  const operands = lists.flat();
  // After a link, ".." leads elsewhere than the path seems to.
  if (operands.length === 0 || operands.some((operand) => operand.split('/').includes('..'))) return undefined;
  return [...new Set(operands.map((operand) => resolve(cwd, operand)))];
}
