import { useRef } from 'preact/hooks';
import type { ToolKind } from '../../core/events';
import type { SmallDiff, ToolItem } from '../../core/items';
import { shownPath } from '../../core/paths';
import { Fold, Icon, LineCounts, Link } from '../controls';
import { post } from '../host';
import { folders } from '../store';
import { describeBytes } from '../text';
import { Diffs } from './diff';
import { FileLink } from './file-link';
import { LastLines, Output, Pane } from './output';
import { diffsOf, headingOf, pathsWithoutDiff } from './words';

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

const total = (diffs: SmallDiff[], side: 'added' | 'removed') => diffs.reduce((sum, diff) => sum + diff[side], 0);

export function Tool({ item, open, onToggle }: { item: ToolItem; open: boolean; onToggle: () => void }) {
  const { call, status, exitCode } = item;
  const diffs = diffsOf(item);
  // The last lines stay when the command ends, or all below them would jump. They go once the row is opened or has
  // left the page.
  const watched = useRef(false);
  if (status === 'running') watched.current = call.kind === 'command' && item.output !== '';
  else if (open) watched.current = false;

  // Its output is the only word on why a hook or a check failed.
  const explains = call.fromHitch && status === 'failed' && item.output !== '';
  const { title, subject } = headingOf(item, folders.value);
  const verdict = exitCode ? `exit ${exitCode}` : STATUS_WORDS[status];
  const summary = (
    <>
      <Icon name={status === 'running' ? 'loading' : ICONS[call.kind]} />
      <span class="label" title={`${title} ${subject}`}>
        {title} {subject && !title.includes(subject) && <span class="subject">{subject}</span>}
      </span>
      {diffs.length > 0 && <LineCounts added={total(diffs, 'added')} removed={total(diffs, 'removed')} />}
      {status === 'running' && <span class="unseen">running</span>}
      {verdict && <span class={exitCode || status === 'failed' ? 'verdict bad' : 'verdict'}>{verdict}</span>}
    </>
  );
  return (
    <>
      <Fold class={`tool ${status}`} open={open} onToggle={onToggle} summary={summary}>
        <ToolDetails item={item} />
      </Fold>
      {!open && (watched.current || explains || diffs.length > 0) && (
        <div class="fold-body">
          {diffs.length > 0 ? <Diffs diffs={diffs} onMore={onToggle} /> : <LastLines item={item} />}
        </div>
      )}
    </>
  );
}

function ToolDetails({ item }: { item: ToolItem }) {
  const { call, status, outputFile } = item;
  const input = call.input ?? call.subject;
  const diffs = diffsOf(item);
  return (
    <>
      <Diffs diffs={diffs} />
      {pathsWithoutDiff(item).map((path) => (
        <FileLink path={path} label={shownPath(folders.value, path)} />
      ))}
      {input && <Pane name="Input">{input}</Pane>}
      {(item.output || diffs.length === 0) && <Output item={item} />}
      {outputFile && (
        <span>
          <Link onClick={() => post({ type: 'open-output', file: outputFile.file })}>Open full output</Link>{' '}
          {status !== 'running' && <span class="quiet">{describeBytes(outputFile.bytes)}</span>}
        </span>
      )}
    </>
  );
}
