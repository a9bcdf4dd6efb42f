// The public API: a thin face on the sessions that the chat and the commands use.
import { EventEmitter, workspace, type Uri } from 'vscode';
import type * as api from '../api';
import type { Outcome } from '../changes/writer';
import { toMarkdown } from '../sessions/export';
import type { OpenApproval, Preview } from '../sessions/preview';
import { NO_AGENT } from '../sessions/profiles';
import type { Session } from '../sessions/session';
import { UNTRUSTED } from '../sessions/turn';
import { givenTools } from '../tools/given';
import { Output } from '../tools/output';
import { NO_FOLDER, type Hitch } from './hitch';
import { pathOf, uriOf, workspaceFolders } from './uris';

/** An option that a later version may add, such as isolation, must not be ignored without a word. */
function refuseUnknown(options: object, known: string[]): void {
  const unknown = Object.entries(options).find(([name, value]) => value && !known.includes(name));
  if (unknown) throw new Error(`This version of Hitch has no option "${unknown[0]}". Leave it out, or update Hitch.`);
}

function approvalOf({ request, previews }: OpenApproval): api.Approval {
  const { kind, title, detail } = request;
  const named: Pick<Preview, 'path' | 'diff'>[] = request.fromHitch ? request.files : previews;
  const files = named.map(({ path, diff }) => ({
    uri: uriOf(path),
    ...(diff && { before: diff.before?.toString() ?? null, after: diff.after?.toString() ?? null }),
  }));
  return { kind, title, ...(detail !== undefined && { detail }), files };
}

const reviewResult = ({ conflicts, failed }: Outcome): api.ReviewResult => ({
  conflicts: conflicts.map(uriOf),
  failed: failed.map(({ path, reason }) => ({ uri: uriOf(path), reason })),
});

function faceOf(hitch: Hitch, session: Session, onDispose: () => void): api.Session {
  const text = new EventEmitter<string>();
  const listening = session.text.on((delta) => text.fire(delta));
  const files = (uri: Uri | undefined) => uri && { files: [pathOf(uri)], unknown: true };
  let disposed = false;
  return {
    id: session.id,
    onText: text.event,
    async send(prompt, options = {}) {
      if (disposed) throw new Error('This session was disposed. Get it again from sessions(), or start a new one.');
      if (typeof prompt !== 'string' || !prompt.trim()) throw new Error('The prompt is empty. Pass some text.');
      refuseUnknown(options, ['outputSchema']);
      const output = options.outputSchema === undefined ? undefined : new Output(options.outputSchema);
      const { status, text, profile, error, usage } = await session.sendAndWait(prompt, { output });
      return {
        status,
        text,
        profile,
        ...(error && { error: { kind: error.kind, message: error.message } }),
        ...(usage && { usage }),
        ...(status === 'completed' && output?.given && { output: output.given.value }),
      };
    },
    stop: () => session.stop(),
    changes: async () => (await session.changes.list()).map(({ path, kind }) => ({ uri: uriOf(path), kind })),
    keep: async (uri) => reviewResult(await session.keep(files(uri))),
    undo: async (uri) => reviewResult(await session.undo(files(uri))),
    export: () => Promise.resolve().then(() => hitch.host.redactor.text(toMarkdown(session.journal.transcript))),
    dispose() {
      if (disposed) return;
      disposed = true;
      session.approver = undefined;
      session.tools.callers = undefined;
      session.tools.revoke();
      listening.dispose();
      text.dispose();
      onDispose();
      hitch.background(session.ephemeral ? hitch.sessions.delete(session) : session.suspend());
    },
  };
}

export function createApi(hitch: Hitch): api.HitchApi {
  const faces = new WeakMap<Session, api.Session>();
  const face = (session: Session) => {
    const known = faces.get(session) ?? faceOf(hitch, session, () => faces.delete(session));
    faces.set(session, known);
    return known;
  };
  return {
    version: 1,

    async startSession(options = {}) {
      refuseUnknown(options, ['profile', 'folder', 'approve', 'tools', 'ephemeral']);
      const { approve, ephemeral = false } = options;
      if (typeof ephemeral !== 'boolean') throw new Error('"ephemeral" must be true or false.');
      const tools = givenTools(options.tools ?? []);
      if (workspaceFolders().length === 0) throw new Error(NO_FOLDER.message);
      if (!workspace.isTrusted) throw new Error(UNTRUSTED.message);
      const { profiles } = hitch.host;
      const profile = options.profile ?? (await profiles.defaultName());
      if (profile === undefined) throw new Error(NO_AGENT.message);
      profiles.get(profile);
      await hitch.loaded;
      const session = hitch.createSession(profile, options.folder, ephemeral);
      session.tools.callers = tools;
      if (approve) session.approver = async (approval) => (await approve(approvalOf(approval))) === true;
      session.persist();
      return face(session);
    },

    async sessions() {
      await hitch.reload();
      // An ephemeral one takes a moment to go, and the editor's own are no caller's business.
      return hitch.sessions
        .list()
        .filter((session) => !session.ephemeral || faces.has(session))
        .map(face);
    },
  };
}
