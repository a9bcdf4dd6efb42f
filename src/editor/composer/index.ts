// The host's half of the composer.
import { Disposable } from 'vscode';
import type { ComposerRequest } from '../../core/composer';
import type { Hitch } from '../hitch';
import type { Handlers, Page } from '../page';

export class Composer {
  readonly handlers: Handlers<ComposerRequest> = {
    send: ({ text, attachments }, page) => page.send({ text, attachments }),
  };

  constructor(readonly hitch: Hitch) {}

  /** Call after each `reset` of the page, and dispose before the next. */
  serve(_page: Page): Disposable {
    return Disposable.from();
  }
}
