// Keeps the mark that lets the next window leave Hitch unloaded. In doubt there is none.
import type { Hitch } from './hitch';
import type { Pending } from './pending';
import { markQuiet } from './quiet';

const SETTLE_MS = 1000;

export function keepQuietMark(hitch: Hitch, pending: Pending): void {
  let [marked, timer]: [boolean?, NodeJS.Timeout?] = [];
  const seemsQuiet = () =>
    pending.sessions().length === 0 &&
    !pending.problem &&
    hitch.sessions
      .list()
      .every(({ phase, summary }) => phase === 'idle' && summary.last !== 'open' && !summary.comments);
  const mark = (quiet: boolean) => {
    if (quiet !== marked) markQuiet(hitch.context.globalStorageUri.fsPath, quiet);
    marked = quiet;
  };
  const settle = async () => {
    await hitch.loaded;
    await pending.refresh();
    mark(seemsQuiet() && !hitch.sessions.list().some(({ changes }) => changes.hasOpen));
  };
  const look = () => {
    clearTimeout(timer);
    if (!seemsQuiet()) hitch.background(Promise.resolve(false).then(mark));
    else if (!marked) timer = setTimeout(() => hitch.background(settle()), SETTLE_MS);
  };
  hitch.own(hitch.sessions.changed.on(look), pending.changed.on(look), { dispose: () => clearTimeout(timer) });
}
