import { mkdirSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { GAP } from '../../../src/core/items';
import { Redactor } from '../../../src/core/redact';
import { Content } from '../../../src/sessions/content';
import { Journal } from '../../../src/sessions/journal';
import { globFor, namedFile } from '../../../src/sessions/named-file';
import { outputPath } from '../../../src/sessions/output-file';

let dir;
beforeEach(() => void (dir = mkdtempSync(join(tmpdir(), 'hitch-output-'))));
afterEach(() => {
  vi.useRealTimers();
  rmSync(dir, { recursive: true });
});

describe('the end of a long output', () => {
  const FULL = 'a line of output\n'.repeat(2000);

  function run() {
    vi.useFakeTimers();
    const redactor = new Redactor();
    redactor.add('secret-key-1');
    const journal = new Journal(dir, redactor, console);
    const content = new Content(dir, journal, redactor, () => {});
    journal.add({ type: 'turn-start', turn: 'one', at: 0, profile: 'load' });
    content.add({ type: 'tool-start', id: 'run', call: { kind: 'command', title: 'Run' } });
    return {
      content,
      print: (delta) => content.add({ type: 'tool-output', id: 'run', delta }),
      end: (output) => content.add({ type: 'tool-end', id: 'run', status: 'completed', output }),
      row(ms = 500) {
        vi.advanceTimersByTime(ms);
        return journal.transcript.items[0];
      },
    };
  }

  it('stays live, in whole lines and without a secret that came in two parts', () => {
    const { print, row } = run();
    for (const delta of [FULL, 'the secret-', 'key-1 again\n']) print(delta);
    expect(row().tail).toMatch(/^…\n(a line of output\n)+the \[redacted\] again\n$/);
    print('later\n');
    expect(row().tail).toMatch(/later\n$/);
  });

  it('follows on from the start where nothing is missing', () => {
    const { end, row } = run();
    end(FULL.slice(0, 17_000));
    expect(row().output + row().tail).toBe(FULL.slice(0, 17_000));
  });

  it('is kept when the harness ends with a shortened output', () => {
    const { print, end, row } = run();
    print(`${FULL.slice(0, 16_100)}verdict`);
    end('shortened');
    expect(row().output).toBe('shortened');
    expect(row().tail.startsWith(GAP) && row().tail.endsWith('verdict')).toBe(true);
  });

  it('is complete, with no timer left, when the turn ends before the command', () => {
    const { content, print, row } = run();
    for (const delta of [FULL, 'last words']) print(delta);
    content.release();
    const { tail, outputFile } = row(50);
    expect(tail).toMatch(/last words$/);
    expect(outputFile.bytes).toBe(readFileSync(outputPath(dir, outputFile.file)).length);
    expect(vi.getTimerCount()).toBe(0);
  });

  it('adds little to the journal in an hour', () => {
    const { print, row } = run();
    print(FULL);
    for (let second = 0; second < 3600; second++) {
      print(`second ${second}\n`);
      row(1000);
    }
    expect(row(11_000).tail).toMatch(/second 3599\n$/);
    expect(statSync(join(dir, 'journal.jsonl')).size).toBeLessThan(450_000);
  });
});

describe('a file that an agent names', () => {
  it('is found in any folder, however the path is written', async () => {
    const folders = ['web', 'api'].map((name) => join(dir, name));
    for (const folder of folders) mkdirSync(join(folder, 'src'), { recursive: true });
    const path = join(dir, 'api', 'src', 'a.ts');
    writeFileSync(path, '');
    for (const name of [
      path,
      'src/a.ts',
      '.\\src\\a.ts',
      '/src/a.ts',
      'api/src/a.ts',
      '../api/src/a.ts',
      'b/src/a.ts',
    ]) {
      expect(await namedFile(name, folders), name).toEqual({ path, isFolder: false });
    }
    expect(await namedFile('src/', folders)).toEqual({ path: join(dir, 'web', 'src'), isFolder: true });
    expect(await namedFile('web/src/a.ts', folders)).toBeUndefined();
  });

  it('is searched for only by the end of a path', () => {
    const names = ['a.ts', '../[id]/a.ts', '/app/a.ts', 'C:\\a.ts', '..'];
    expect(names.map(globFor)).toEqual(['**/a.ts', '**/?id?/a.ts', undefined, undefined, undefined]);
  });
});
