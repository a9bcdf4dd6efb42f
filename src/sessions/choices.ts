// A harness cannot tell a model or an effort that was chosen in the chat from the profile's own.
import type { Failure } from '../core/failure';
import type { Settings } from '../core/journal';

/** The failure, reworded if it is about a choice in the chat, which no edit of the profile would mend. */
export function blamingChoices(failure: Failure, { profile, model, effort }: Settings): Failure {
  const { kind, message, fixes = [] } = failure;
  // A server that is down, or a key that is refused, may come with the model's name too.
  const isRefusal = kind === 'bad-profile' || (kind === 'provider' && !message.includes('"provider.'));
  if (!isRefusal || !fixes.some(({ action }) => action === 'edit-profiles')) return failure;
  const cause = message
    .replace(`Profile "${profile}": `, '')
    .replace(/ Correct it in the setting hitch\.profiles\./, '');
  const isEffort = effort && cause.includes('effort') && cause.includes(`"${effort}"`);
  if (!isEffort && !(model && /model|effort/i.test(cause) && cause.includes(model))) return failure;
  const what = isEffort ? 'effort' : 'model';
  return {
    kind,
    message: `The ${what} chosen in this chat was refused: ${cause}`,
    fixes: [{ action: `choose-${what}` }],
  };
}
