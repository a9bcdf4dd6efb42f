// A pipe joins chunks as it likes, so here the agent's output is a stream that the test cuts to the byte.
import { once } from 'node:events';
import { PassThrough, Readable } from 'node:stream';
import * as fc from 'fast-check';
import { afterEach, expect, it, vi } from 'vitest';
import { readEventStream } from '../../src/runtime/event-stream';
import { startProcess } from '../../src/runtime/process';
import { listen, silent, TRANSPORTS } from '../support/transports.mjs';

vi.mock('../../src/runtime/process');
// opencode's server would wait a while for the exit once its stream has ended.
vi.mock('../../src/runtime/time', () => ({ within: async () => undefined }));
afterEach(() => vi.unstubAllGlobals());

/** What one reader or another takes for the end of a line, of a string or of a field. */
const TRAPS = ['\n', '\r', '\u0085', '\u2028', '\u2029', '\uFEFF', '\0', '"', '\\', 'data: ', '\uD83D', '🙂'];
const text = fc.string({ unit: fc.oneof(fc.string({ unit: 'binary', maxLength: 2 }), fc.constantFrom(...TRAPS)) });
const messages = fc.array(fc.tuple(text, fc.constantFrom('\n', '\r\n')), { minLength: 1, maxLength: 6 });
const sizes = fc.array(fc.oneof(fc.integer({ min: 1, max: 4 }), fc.integer({ min: 1, max: 400 })), { minLength: 1 });

function* cut(whole, cuts) {
  const bytes = Buffer.from(whole);
  for (let at = 0, n = 0; at < bytes.length; n++) yield bytes.subarray(at, (at += cuts[n % cuts.length]));
}

/** Has the next process send these chunks, on its output or as its event stream, and then end. */
function play(transport, chunks) {
  const exit = Promise.withResolvers();
  const child = { name: 'Tool', stdin: new PassThrough(), exited: exit.promise, tap() {}, stop() {} };
  if (transport.newlines === 1) {
    child.stdout = Readable.from(chunks);
    exit.resolve(once(child.stdout, 'close'));
  } else {
    child.stdout = Readable.from([Buffer.from('listening on http://127.0.0.1:1\n')]);
    child.abandon = exit.resolve;
    vi.stubGlobal('fetch', async () => ({ ok: true, body: ReadableStream.from(chunks) }));
  }
  vi.mocked(startProcess).mockReturnValue(child);
}

it.each(Object.entries(TRANSPORTS))(
  '%s gives the same messages for any Unicode, cut anywhere, with LF or CRLF, with or without a last newline',
  (_name, transport) => {
    const property = fc.asyncProperty(messages, fc.nat(4), sizes, async (sent, missing, cuts) => {
      const wire = sent.map(([each, newline]) => transport.frame(each) + newline.repeat(transport.newlines)).join('');
      const [seen, complaints] = [[], []];
      const complain = (line) => complaints.push(line);
      play(transport, cut(wire.replace(new RegExp(`[\r\n]{0,${missing}}$`), ''), cuts));
      const log = { ...silent, warn: complain, error: complain };
      await listen(transport, '', { onText: (each) => seen.push(each), log }).gone;

      expect(seen).toEqual(sent.map(([each]) => each));
      expect(complaints).toEqual([]);
    });
    return fc.assert(property, { seed: 6, numRuns: 200 });
  },
);

it('refuses an event that outgrows the limit in many short lines, and passes on no part of it', () => {
  const property = fc.asyncProperty(sizes, async (cuts) => {
    const seen = [];
    const wire = `${'data: fits\n\n'.repeat(9)}${'data: more\n'.repeat(9)}\ndata: later\n\n`;
    const options = { onData: (data) => seen.push(data), onTooLong: () => seen.push('refused'), maxBytes: 50 };
    await readEventStream(Readable.from(cut(wire, cuts)), options);
    expect(seen).toEqual([...Array(9).fill('fits'), 'refused']);
  });
  return fc.assert(property, { seed: 7, numRuns: 50 });
});
