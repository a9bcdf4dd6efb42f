import type { ToolKind } from '../../core/events';
import type { ToolItem } from '../../core/items';
import { Fold, Icon, Link } from '../controls';
import { post } from '../host';
import { folders } from '../store';
import { describeBytes, oneLine, plainOutput, relativePath } from '../text';

const ICONS: Record<ToolKind, string> = {
  read: 'file',
  search: 'search',
  edit: 'edit',
  command: 'terminal',
  web: 'globe',
  agent: 'hubot',
  other: 'tools',
};

const STATUS_WORDS = { running: '', completed: '', failed: 'failed', rejected: 'declined', cancelled: 'cancelled' };

export function Tool({ item, open, onToggle }: { item: ToolItem; open: boolean; onToggle: () => void }) {
  const { call, status, exitCode } = item;
  const subject = oneLine(
    call.subject ?? call.paths?.map((path) => relativePath(path, folders.value)).join(', ') ?? '',
  );
  const title = oneLine(call.title);
  const verdict = exitCode ? `exit ${exitCode}` : STATUS_WORDS[status];
  const summary = (
    <>
      <Icon name={status === 'running' ? 'loading' : ICONS[call.kind]} />
      <span class="label" title={`${title} ${subject}`}>
        {title} {subject && !title.includes(subject) && <span class="subject">{subject}</span>}
      </span>
      {status === 'running' && <span class="unseen">running</span>}
      {verdict && <span class={exitCode || status === 'failed' ? 'verdict bad' : 'verdict'}>{verdict}</span>}
    </>
  );
  return (
    <Fold class={`tool ${status}`} open={open} onToggle={onToggle} summary={summary}>
      <ToolDetails item={item} />
    </Fold>
  );
}

function ToolDetails({ item: { call, status, output, outputFile } }: { item: ToolItem }) {
  const input = call.input ?? call.subject;
  const text = plainOutput(output);
  return (
    <>
      {call.paths?.map((path) => (
        <Link title={path} onClick={() => post({ type: 'open-file', path })}>
          {relativePath(path, folders.value)}
        </Link>
      ))}
      {input && <Pane name="Input" text={input} />}
      {text ? (
        <Pane name="Output" text={text} />
      ) : (
        <span class="quiet">{status === 'running' ? 'No output yet' : 'No output'}</span>
      )}
      {outputFile && (
        <span>
          <Link onClick={() => post({ type: 'open-output', file: outputFile.file })}>Open full output</Link>{' '}
          <span class="quiet">{describeBytes(outputFile.bytes)}</span>
        </span>
      )}
    </>
  );
}

function Pane({ name, text }: { name: string; text: string }) {
  return (
    <div class="pane">
      <div class="pane-name" aria-hidden="true">
        {name}
      </div>
      <pre role="group" aria-label={name} tabIndex={0}>
        {text}
      </pre>
    </div>
  );
}
