// What came of the user's check of a turn. Journals and races hold these.
import { plural } from './plural';

/** `unstartable`: the command, or a program that it names, was not found or may not be run. */
export type Verdict = 'passed' | 'failed' | 'timeout' | 'unstartable';

export interface Check {
  verdict: Verdict;
  command: string;
  /** How often a failure went back to the agent. */
  repairs: number;
  exitCode?: number;
  /** Why it was not even tried. */
  problem?: string;
}

/** Such as "Verified after 1 repair". */
export function describeVerdict({ verdict, repairs }: Pick<Check, 'verdict' | 'repairs'>): string {
  const words = {
    passed: 'Verified',
    failed: 'Check failed',
    timeout: 'Check timed out',
    unstartable: 'Check could not start',
  };
  return words[verdict] + (repairs > 0 ? ` after ${plural(repairs, 'repair')}` : '');
}

export const describeCheck = (check: Check): string => `${describeVerdict(check)}: ${check.problem ?? check.command}`;
