import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { pathsRead } from '../../src/harnesses/codex/reads';
import { commandOf } from '../../src/harnesses/codex/shell';

const cwd = path.resolve('/project');

describe("a script of Codex's", () => {
  it.each([
    ["cat 'a b.txt' größe.md", ['a b.txt', 'größe.md']],
    ["nl -ba a.ts | sed -n '1,40p;90,$p'", ['a.ts']],
    ['head -n 20 a && tail -5 b; wc -l a\nls -la', ['a', 'b', '.']],
    ['rg -n "a|b\\(" src -g \'*.ts\' -C 2', ['src']],
    ["rg --files --glob='!dist' docs | head", ['docs']],
    ['grep -rn /api/users', ['.']],
    ['cat /elsewhere/a', ['/elsewhere/a']],
  ])('is a read: %s', (script, paths) => {
    expect(pathsRead(script, cwd)).toEqual(paths.map((each) => path.resolve(cwd, each)));
  });

  it.each([
    ...['', 'cat', 'touch a', './cat a', 'A=1 cat a', 'cat a; touch b', 'cat a & touch b', 'cat a | sh'],
    ...['cat a > b', 'cat $(pwd)', 'cat "`pwd`"', 'cat "$A"', 'cat ~/a', 'cat *', 'cat {a,b}', 'cat =ls', "cat 'a"],
    ...['cat link/../a', 'sed -i 1p a', "sed -n '1w b' a", "sed -n 1p -e 'w b' a", 'tail -f a', 'head -n b a'],
    ...['rg --pre sh x', "rg '--pre=sh' x", 'rg -L x', 'rg -f b', 'grep -R x', 'grep -e x /elsewhere'],
  ])('is a command: %s', (script) => {
    expect(pathsRead(script, cwd)).toBeUndefined();
  });

  it("is shown with its shell, and is no read, unless that shell is the system's", () => {
    expect(commandOf("/bin/zsh -lc 'cat a'", cwd, cwd)).toEqual({ text: 'cat a', reads: [path.join(cwd, 'a')] });
    expect(commandOf("./bin/bash -c 'cat a'", cwd, cwd)).toEqual({ text: "./bin/bash -c 'cat a'" });
    const windows = '"C:\\\\Program Files\\\\PowerShell\\\\7\\\\pwsh.exe" -NoProfile -Command \'cat a\'';
    expect(commandOf(windows, cwd, cwd)).toEqual({ text: 'cat a' });
  });
});
