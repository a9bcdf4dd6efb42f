// Nothing here takes the focus or listens for keys: only a press on one of the two buttons decides.
import type { ApprovalFile, ApprovalOutcome, ApprovalRequest } from '../../core/journal';
import { Fold, Icon, LineCounts, Link, singleClick } from '../controls';
import { post } from '../host';
import { Markdown } from '../markdown/markdown';
import { focusComposer } from '../store';
import { oneLine } from '../text';

const ICONS: Record<ApprovalRequest['kind'], string> = {
  edit: 'edit',
  command: 'terminal',
  read: 'file',
  plan: 'checklist',
  other: 'tools',
};

const OUTCOMES: Record<ApprovalOutcome, { icon: string; label: string; why?: string }> = {
  allowed: { icon: 'check', label: 'Allowed' },
  rejected: { icon: 'circle-slash', label: 'Rejected' },
  stale: {
    icon: 'history',
    label: 'File changed',
    why: 'The file changed after the preview, so the agent was asked to try again.',
  },
  withdrawn: { icon: 'dash', label: 'Withdrawn', why: 'The agent no longer waits for an answer.' },
};

interface ApprovalProps {
  request: ApprovalRequest;
  outcome: ApprovalOutcome | undefined;
  open: boolean;
  onToggle: () => void;
}

export function Approval({ request, outcome, open, onToggle }: ApprovalProps) {
  if (!outcome) return <Card request={request} />;
  const { icon, label, why } = OUTCOMES[outcome];
  const files = request.files.map((file) => file.label).join(', ');
  const subject = oneLine(files || (['command', 'read'].includes(request.kind) && request.detail) || request.title);
  const summary = (
    <>
      <Icon name={icon} />
      <span class="label" title={why ?? subject}>
        {label}
        {outcome === 'stale' && ', agent asked to try again'} <span class="subject">{subject}</span>
      </span>
    </>
  );
  return (
    <Fold class={`decided ${outcome}`} open={open} onToggle={onToggle} summary={summary}>
      {why && <span class="quiet">{why}</span>}
      {request.detail ? <Detail request={request} /> : request.files.length === 0 && <span>{request.title}</span>}
      {request.files.map(({ path, label }) => (
        <Link title={path} onClick={() => post({ type: 'open-file', path })}>
          {label}
        </Link>
      ))}
    </Fold>
  );
}

function Card({ request }: { request: ApprovalRequest }) {
  const { id, kind, title, files } = request;
  const decide = (allow: boolean) =>
    singleClick(() => {
      post({ type: 'decide', id, allow });
      // The button is about to go, and the focus would be lost with it.
      focusComposer();
    });
  return (
    <div class="card approval" role="group" aria-label={`Approval: ${title}`} tabIndex={-1}>
      <div class="card-title">
        <Icon name={ICONS[kind]} />
        <span>{title}</span>
      </div>
      <Detail request={request} />
      {files.length > 0 && (
        <ul class="files">
          {files.map((file) => (
            <File file={file} request={request} />
          ))}
        </ul>
      )}
      <div class="actions">
        <button type="button" class="button primary" onClick={decide(true)}>
          Allow
        </button>
        <button type="button" class="button" onClick={decide(false)}>
          Reject
        </button>
      </div>
    </div>
  );
}

/** Never shortened or put in a box that scrolls: what is approved must be seen whole. */
function Detail({ request: { kind, detail } }: { request: ApprovalRequest }) {
  if (!detail) return null;
  return kind === 'plan' ? <Markdown text={detail} /> : <pre class="detail">{detail}</pre>;
}

function File({ file: { path, label, preview }, request }: { file: ApprovalFile; request: ApprovalRequest }) {
  if (!preview) {
    return (
      <li>
        <span title={path}>{label}</span>
        {request.kind === 'edit' && <span class="quiet">No preview: the result could not be worked out</span>}
      </li>
    );
  }
  return (
    <li>
      <Link title="Open the diff" onClick={() => post({ type: 'open-preview', id: request.id, path })}>
        {label}
      </Link>
      {preview.kind !== 'modified' && <span class="quiet">{preview.kind === 'added' ? 'new' : 'deleted'}</span>}
      <LineCounts {...preview} />
    </li>
  );
}
