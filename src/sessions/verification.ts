// The user's check of a turn that changed files. It runs within the turn, so what it writes is reviewed too.
import { stripVTControlCharacters } from 'node:util';
import type { Message } from '../core/attachments';
import type { Check } from '../core/check';
import { messageOf } from '../core/failure';
import type { Content } from './content';
import { runShown } from './own-step';
import { verifyOf, type Verify } from './project';
import type { Site } from './site';
import type { TurnOptions } from './turn-options';

/** In characters. The start of the output tends to hold the first error, and the end the summary. */
const [HEAD, TAIL] = [6000, 10_000];

export class Verification {
  /** Of the last run that came to an end. */
  check: Check | undefined;
  private readonly setting: Verify | { problem: string };
  private repairs = 0;

  /** Reads the setting now, before the agent could change it. @param given in its place */
  constructor(
    private readonly options: Pick<TurnOptions, 'host' | 'journal' | 'origins'>,
    private readonly content: Content,
    given?: Verify,
  ) {
    try {
      this.setting =
        given ?? options.journal.transcript.nature.verify ?? verifyOf(options.host.project, options.origins[0] ?? '');
    } catch (error) {
      this.setting = { problem: messageOf(error) };
    }
  }

  get isSet(): boolean {
    return 'problem' in this.setting || this.setting.command !== '';
  }

  /** Resolves to what the agent is to be told, if it gets another round. Never rejects. */
  async run(site: Site, signal: AbortSignal): Promise<Message | undefined> {
    const { setting, repairs, options } = this;
    if ('problem' in setting) return void (this.check = { verdict: 'unstartable', command: '', repairs, ...setting });
    const { command, timeoutSeconds } = setting;
    let [head, tail, length] = ['', '', 0];
    const onOutput = (text: string) => {
      length += text.length;
      const room = HEAD - head.length;
      [head, tail] = [head + text.slice(0, room), (tail + text.slice(room)).slice(-TAIL)];
    };
    const line = { title: 'Verify', line: command, timeoutMs: timeoutSeconds * 1000, onOutput };
    this.check = undefined;
    try {
      const { end, code } = await runShown(site, this.content, line, signal);
      if (end === 'stopped') return undefined;
      const verdict = end !== 'exited' ? end : code === 0 ? 'passed' : 'failed';
      this.check = { verdict, command, repairs, ...(code && { exitCode: code }) };
    } catch (error) {
      this.check = { verdict: 'unstartable', command, repairs, problem: messageOf(error) };
    }
    const { verdict, exitCode } = this.check;
    if (verdict !== 'failed' || repairs >= setting.repairs) return undefined;

    const notice = `The check failed, so Hitch sent its output to the agent: repair ${++this.repairs} of ${setting.repairs}.`;
    options.journal.add({ type: 'notice', level: 'info', text: notice });
    // A cut may fall inside a secret, which could then not be masked.
    const output = length > HEAD + TAIL ? `${head.replace(/\S*$/, '')}\n[…]\n${tail.replace(/^\S*/, '')}` : head + tail;
    const text = options.host.redactor.text(stripVTControlCharacters(output));
    return {
      text: `The user's check failed${exitCode ? ` with exit code ${exitCode}` : ''} after your changes. Find the cause and fix it. Do not weaken or remove a test to make it pass. The check runs again when you are done.`,
      attachments: [{ kind: 'note', label: `the output of ${command}`, text: text.trim() || '(no output)' }],
    };
  }
}
