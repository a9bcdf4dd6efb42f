// The public API: a thin face on the sessions that the chat and the commands use.
import { EventEmitter, type Uri } from 'vscode';
import type * as api from '../api';
import { inCopy } from '../changes/copies/layout';
import type { Outcome } from '../changes/writer';
import { isVerified } from '../core/standings';
import { toMarkdown } from '../sessions/export';
import { copyFiles } from '../sessions/isolation';
import type { OpenApproval, Preview } from '../sessions/preview';
import { NO_AGENT } from '../sessions/profiles';
import type { TurnResult } from '../sessions/result';
import type { Session } from '../sessions/session';
import { givenTools } from '../tools/given';
import { Output } from '../tools/output';
import { requireTrust, type Hitch } from './hitch';
import { settings } from './settings';
import { pathOf, uriOf } from './uris';

/** An option that a later version may add must not be ignored without a word. */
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

function resultOf({ status, text, profile, error, usage, check }: TurnResult): api.TurnResult {
  return {
    status,
    text,
    profile,
    ...(error && { error: { kind: error.kind, message: error.message } }),
    ...(usage && { usage }),
    ...(check && { verdict: check.verdict }),
  };
}

/** Callers know only the user's files, whether or not the session works in a copy. */
function reviewOf({ sessions }: Hitch, session: Session): Pick<api.Session, 'changes' | 'keep' | 'undo'> {
  const shown = (path: string) => uriOf(sessions.originOf(path));
  const own = (uri: Uri) => (session.copy && inCopy(session.copy.layout, pathOf(uri))) ?? pathOf(uri);
  const files = (uri: Uri | undefined) => uri && { files: [own(uri)], unknown: true };
  const result = ({ conflicts, failed }: Outcome): api.ReviewResult => ({
    conflicts: conflicts.map(shown),
    failed: failed.map(({ path, reason }) => ({ uri: shown(path), reason })),
  });
  const list = () => session.review.lookAtCopy().then(() => session.changes.list());
  /** Neither "keep this one, undo the rest" nor "undo the turn that failed" may take back a Keep. */
  const applyMeant = async (uri: Uri | undefined) => {
    if (!session.isolated || (await list()).some(({ path }) => !uri || path === own(uri))) return undefined;
    const applies = session.isolated.applies().filter(({ at }) => at >= session.summary.updatedAt);
    return uri
      ? applies.findLast(({ paths }) => paths.includes(pathOf(uri)))
      : applies.slice(-1).find(({ all }) => all);
  };
  return {
    changes: async () => (await list()).map(({ path, kind }) => ({ uri: shown(path), kind })),
    keep: async (uri) => result(await session.review.keep(files(uri))),
    async undo(uri) {
      const apply = await applyMeant(uri);
      return result(
        await (apply
          ? session.review.unapply(apply.op, uri && { files: [pathOf(uri)] })
          : session.review.undo(files(uri))),
      );
    },
  };
}

function faceOf(hitch: Hitch, session: Session, onDispose: () => void): api.Session {
  const text = new EventEmitter<string>();
  const listening = session.text.on((delta) => text.fire(delta));
  let disposed = false;
  return {
    id: session.id,
    onText: text.event,
    async send(prompt, options = {}) {
      if (disposed) throw new Error('This session was disposed. Get it again from sessions(), or start a new one.');
      if (typeof prompt !== 'string' || !prompt.trim()) throw new Error('The prompt is empty. Pass some text.');
      refuseUnknown(options, ['outputSchema']);
      const output = options.outputSchema === undefined ? undefined : new Output(options.outputSchema);
      const result = resultOf(await session.sendAndWait(prompt, { output }));
      return { ...result, ...(result.status === 'completed' && output?.given && { output: output.given.value }) };
    },
    stop: () => session.stop(),
    ...reviewOf(hitch, session),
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
      refuseUnknown(options, ['profile', 'folder', 'approve', 'tools', 'ephemeral', 'isolated']);
      const { approve, ephemeral = false, isolated = false } = options;
      for (const [name, value] of Object.entries({ ephemeral, isolated })) {
        if (typeof value !== 'boolean') throw new Error(`"${name}" must be true or false.`);
      }
      const tools = givenTools(options.tools ?? []);
      const place = hitch.placeOf(options.folder);
      requireTrust();
      const { profiles } = hitch.host;
      const profile = options.profile ?? (await profiles.defaultName());
      if (profile === undefined) throw new Error(NO_AGENT.message);
      profiles.get(profile);
      await hitch.loaded;
      const session = hitch.sessions.create({ ...place, settings: { profile }, ephemeral, isolated });
      session.tools.callers = tools;
      if (approve) session.approver = async (approval) => (await approve(approvalOf(approval))) === true;
      session.persist();
      try {
        await session.making((copy) => copyFiles(hitch.host, copy, { signal: new AbortController().signal }));
      } catch (error) {
        await hitch.sessions.delete(session);
        throw error;
      }
      return face(session);
    },

    async race(options) {
      if (typeof options !== 'object' || options === null) throw new Error('Pass { prompt, profiles }.');
      refuseUnknown(options, ['prompt', 'profiles', 'folder', 'verify']);
      const place = hitch.placeOf(options.folder);
      requireTrust();
      await hitch.loaded;
      const { id, finishers } = hitch.races.start({ ...options, ...settings.race() }, place);
      const checked = hitch.races.get(id)?.verify !== undefined;
      return (await finishers).map(({ entry, session, result }) => ({
        session: face(session),
        result: resultOf(result),
        ...(checked && { verified: isVerified(entry) }),
      }));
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
