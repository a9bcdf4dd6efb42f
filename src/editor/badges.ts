// What is pending, seen from outside Hitch's own views: badges in the Explorer, and a count in the status bar.
import {
  EventEmitter,
  StatusBarAlignment,
  window,
  type FileDecoration,
  type FileDecorationProvider,
  type Uri,
} from 'vscode';
import { plural } from '../core/plural';
import type { Hitch } from './hitch';
import { countOf, type Pending } from './pending';
import { uriOf } from './uris';
import { kindOf, lineCounts } from './words';

/** The editor passes a badge up to folders only for files that it was told of, and drops longer lists. */
const MAX_ANNOUNCED = 250;

export class Badges implements FileDecorationProvider {
  private readonly changes = new EventEmitter<Uri[] | undefined>();
  readonly onDidChangeFileDecorations = this.changes.event;
  private badges = new Map<string, FileDecoration>();

  constructor(hitch: Hitch, pending: Pending) {
    const status = window.createStatusBarItem('hitch.review', StatusBarAlignment.Left);
    status.name = 'Hitch Review';
    status.command = 'hitch.showChanges';

    const update = () => {
      const paths = pending.paths();
      const files = paths.flatMap((path) => pending.at(path).map(({ file }) => file));
      const count = `${plural(paths.length, 'file')} to review`;
      status.text = `$(diff) ${count}`;
      status.tooltip = `Hitch: ${count} ${lineCounts(countOf(files))}`.trim();
      status.accessibilityInformation = { label: `Hitch: ${count}` };
      if (paths.length > 0) status.show();
      else status.hide();

      this.badges = new Map(
        files.map((file) => {
          const tooltip = `To review: ${kindOf(file)} ${lineCounts(file)}`.trim();
          return [uriOf(file.path).toString(), { badge: '◆', tooltip, propagate: true }];
        }),
      );
      this.changes.fire(undefined);
      this.changes.fire(paths.slice(0, MAX_ANNOUNCED).map(uriOf));
    };
    hitch.own(status, window.registerFileDecorationProvider(this), pending.changed.on(update));
  }

  provideFileDecoration(uri: Uri): FileDecoration | undefined {
    return this.badges.get(uri.toString());
  }
}
