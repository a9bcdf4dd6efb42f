// A card never takes the focus by itself, so that no key meant for something else can decide it.
import type { Item } from '../../core/items';
import type { ApprovalFile, ApprovalOutcome, ApprovalRequest, Remark } from '../../core/approval';
import { Button, Fold, Icon, LineCounts, Link, singleClick } from '../controls';
import { post } from '../host';
import { Markdown } from '../markdown/markdown';
import { act } from '../dock/draft';
import { oneLine } from '../text';
import { DraftBox, useDraft, type DraftSlot } from './draft';
import { FileLink } from './file-link';
import { PlanAnswers } from './plan';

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
  item: Extract<Item, { kind: 'approval' }>;
  slot: DraftSlot;
  open: boolean;
  onToggle: () => void;
}

function qualifierOf(outcome: ApprovalOutcome, { amended, always }: Remark): string {
  if (outcome === 'stale') return ', agent asked to try again';
  if (outcome !== 'allowed') return '';
  return `${always ? ' for this session' : ''}${amended ? ', changed by you' : ''}`;
}

function planOutcome(outcome: ApprovalOutcome, { reason }: Remark): string {
  if (outcome === 'allowed') return 'Plan approved';
  if (outcome !== 'rejected') return 'Plan withdrawn';
  return reason ? 'Plan sent back for changes' : 'Plan rejected';
}

export function Approval({ item: { request, outcome, remark = {} }, slot, open, onToggle }: ApprovalProps) {
  if (!outcome) return <Card request={request} slot={slot} />;
  const { icon, label, why } = OUTCOMES[outcome];
  const ofPlan = request.kind === 'plan' ? planOutcome(outcome, remark) : undefined;
  const files = request.files.map((file) => file.label).join(', ');
  const subject = oneLine(files || (['command', 'read'].includes(request.kind) && request.detail) || request.title);
  const summary = (
    <>
      <Icon name={ofPlan && remark.reason ? 'comment' : icon} />
      <span class="label" title={why ?? subject}>
        {ofPlan ?? (
          <>
            {label}
            {qualifierOf(outcome, remark)} <span class="subject">{subject}</span>
          </>
        )}
      </span>
    </>
  );
  return (
    <>
      <Fold class={`decided ${outcome}`} open={open} onToggle={onToggle} summary={summary}>
        {why && <span class="quiet">{why}</span>}
        {remark.always && request.scope && <span class="quiet">Covers {request.scope}.</span>}
        {request.detail ? <Detail request={request} /> : request.files.length === 0 && <span>{request.title}</span>}
        {request.files.map(({ path, label }) => (
          <FileLink path={path} label={label} />
        ))}
      </Fold>
      {remark.reason && <p class="reason">{remark.reason}</p>}
    </>
  );
}

function Card({ request, slot }: { request: ApprovalRequest; slot: DraftSlot }) {
  const { kind, title, files, amendable, fromHitch } = request;
  return (
    <div class="card approval" role="group" aria-label={`Approval: ${title}`} tabIndex={-1}>
      <div class="card-title">
        <Icon name={fromHitch ? 'shield' : ICONS[kind]} />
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
      {amendable && <p class="hint">You can edit the proposed text in the diff before you allow it.</p>}
      <Answers request={request} slot={slot} />
    </div>
  );
}

function Answers({ request: { id, kind, scope, fromHitch }, slot }: { request: ApprovalRequest; slot: DraftSlot }) {
  const reason = useDraft(slot);
  const decide = (decision: { allow: boolean; always?: boolean; reason?: string }) =>
    act({ type: 'decide', id, ...decision });
  const rejectWith = (text: string) => decide({ allow: false, reason: text });
  const reject = <Button onPress={() => decide({ allow: false })}>Reject</Button>;
  if (kind === 'plan') {
    return (
      <PlanAnswers
        draft={reason}
        hint="Let the agent begin"
        onApprove={() => decide({ allow: true })}
        onRevise={rejectWith}
      >
        {reject}
      </PlanAnswers>
    );
  }
  return (
    <>
      <div class="actions">
        <Button primary onPress={() => decide({ allow: true })}>
          Allow
        </Button>
        {reject}
      </div>
      {fromHitch ? null : reason.text === undefined ? (
        <div ref={reason.opener} class="more-answers">
          {scope && (
            <Link
              title={`Allows ${scope} without asking, until you change this session’s mode`}
              onClick={singleClick(() => decide({ allow: true, always: true }))}
            >
              Allow for this session
            </Link>
          )}
          <Link class="opens-draft" onClick={singleClick(() => reason.change(''))}>
            Reject with a reason
          </Link>
        </div>
      ) : (
        <DraftBox
          draft={reason}
          name="Reason"
          placeholder="Tell the agent why not"
          action="Send reason"
          onSubmit={rejectWith}
        />
      )}
    </>
  );
}

/** Never shortened or put in a box that scrolls: what is approved must be seen whole. */
function Detail({ request: { kind, detail, fromHitch } }: { request: ApprovalRequest }) {
  if (!detail) return null;
  if (fromHitch) return <p>{detail}</p>;
  return kind === 'plan' ? <Markdown text={detail} /> : <pre class="detail">{detail}</pre>;
}

function File({ file: { path, label, preview }, request }: { file: ApprovalFile; request: ApprovalRequest }) {
  if (request.fromHitch) {
    return (
      <li>
        <FileLink path={path} label={label} />
      </li>
    );
  }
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
