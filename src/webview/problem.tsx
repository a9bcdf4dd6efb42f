import type { ComponentChildren } from 'preact';
import { fixLabel, type Fix } from '../core/failure';
import { Button, Icon } from './controls';
import { post } from './host';

interface ProblemProps {
  level: 'error' | 'warning';
  message: string;
  /** Stands under the message. */
  detail?: ComponentChildren;
  fixes?: Fix[];
  /** Buttons that follow the fixes. */
  children?: ComponentChildren;
}

export function Problem({ level, message, detail, fixes = [], children }: ProblemProps) {
  return (
    <div class={`problem ${level}`}>
      <Icon name={level} />
      <div class="problem-body">
        <p>{message}</p>
        {detail}
        {(fixes.length > 0 || children) && (
          <div class="actions">
            {fixes.map((fix, index) => (
              <Button
                primary={index === 0}
                title={'harness' in fix ? `${fixLabel(fix)}: ${fix.harness}` : undefined}
                onPress={() => post({ type: 'fix', fix })}
              >
                {fixLabel(fix)}
              </Button>
            ))}
            {children}
          </div>
        )}
      </div>
    </div>
  );
}
