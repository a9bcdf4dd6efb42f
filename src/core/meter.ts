// What a session has used, and how much is left. What the harness does not report is absent.
import type { Limits } from './events';
import type { JournalRecord } from './journal';
import { addUsage, type Usage } from './usage';

export interface Meter extends Limits {
  /** The sum of the session's turns, also of those that were rewound. */
  usage?: Usage;
}

/** The same object if the record changes nothing. @param profile the session's, before this record */
export function metered(meter: Meter, record: JournalRecord, profile: string | undefined): Meter {
  switch (record.type) {
    case 'usage':
      return { ...meter, usage: addUsage(meter.usage, record.usage) };
    case 'limits':
      return { ...meter, context: record.context ?? meter.context, plan: record.plan ?? meter.plan };
    case 'settings':
      return record.settings.profile === profile ? meter : { usage: meter.usage };
    case 'handoff':
      return { usage: meter.usage };
    case 'rewind':
      return record.conversation ? { ...meter, context: undefined } : meter;
    case 'turn-start':
      // Not every harness says how full the context is after that.
      return /^\/compact(\s|$)/.test(record.prompt ?? '') ? { ...meter, context: undefined } : meter;
    case 'thread-dropped':
      return { ...meter, context: undefined };
    default:
      return meter;
  }
}
