// The answers to a plan, whether the agent waits for one or has ended its turn with the plan.
import type { ComponentChildren } from 'preact';
import { Button } from '../controls';
import { DraftBox, type useDraft } from './draft';

interface PlanProps {
  draft: ReturnType<typeof useDraft>;
  /** What Approve does. */
  hint: string;
  onApprove: () => void;
  onRevise: (text: string) => void;
  /** More buttons. */
  children?: ComponentChildren;
}

export function PlanAnswers({ draft, hint, onApprove, onRevise, children }: PlanProps) {
  if (draft.text !== undefined) {
    const placeholder = 'What should be different?';
    return (
      <DraftBox
        draft={draft}
        name="Changes to the plan"
        placeholder={placeholder}
        action="Revise"
        onSubmit={onRevise}
      />
    );
  }
  return (
    <div ref={draft.opener} class="actions">
      <Button primary title={hint} onPress={onApprove}>
        Approve
      </Button>
      <Button class="opens-draft" title="Tell the agent what to change in the plan" onPress={() => draft.change('')}>
        Revise
      </Button>
      {children}
    </div>
  );
}
