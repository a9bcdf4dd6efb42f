// Hitch's sessions without the editor around them, on a throw-away project, with the load agent as the harness.
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished } from 'vitest';
import { Redactor } from '../../src/core/redact';
import { Attachments } from '../../src/sessions/attachments';
import { Profiles } from '../../src/sessions/profiles';
import { Races } from '../../src/sessions/races/races';
import { Rests } from '../../src/sessions/rests';
import { Sessions } from '../../src/sessions/sessions';
import { ToolServer } from '../../src/tools/server';
import { hostIn } from './links.mjs';
import { createProject } from './project.mjs';

export const AGENT = [process.execPath, fileURLToPath(new URL('load-agent.mjs', import.meta.url))];

/** @param profiles more than `load`, which cannot resume, and `resuming` */
export function createWindow(files, profiles = {}, base = undefined) {
  const project = createProject(files, {}, base);
  const opened = [];
  const servers = [];
  const all = {
    load: { harness: 'acp', command: AGENT },
    resuming: { harness: 'acp', command: [...AGENT, '--state', join(project.base, 'agent')] },
  };
  for (const [name, profile] of Object.entries(profiles)) all[name] = { ...all.load, ...profile };
  const note = (line) => void window.log.push(line);
  const log = { trace() {}, debug() {}, info: note, warn: note, error: note };
  const window = {
    project,
    /** The setting hitch.profiles. */
    profiles: all,
    log: [],
    /** The settings hitch.verify and hitch.isolation. */
    settings: {},
    trusted: true,
    editorTools: [],
    /** Each that Hitch's MCP server has given out. */
    seats: [],
    secret: async () => undefined,
    env: { ...project.env },
    /** A new window on the same folder and storage. */
    async open() {
      project.reload();
      const redactor = new Redactor();
      const harnesses = hostIn(project.base, window.env, log);
      const source = { profiles: () => all, defaultProfile: () => 'load', secret: (name) => window.secret(name) };
      const editor = {
        isTrusted: () => window.trusted,
        unsavedFiles: () => [...project.unsaved.keys()],
        async save(paths) {
          const saved = project.folders.userWrites(paths);
          for (const path of paths) project.write(project.name(path), project.unsaved.get(path));
          for (const path of paths) project.unsaved.delete(path);
          await saved();
          return [];
        },
      };
      const attachments = new Attachments(join(project.base, 'attachments'), project.folders.git, {
        problems: () => '',
      });
      const toolServer = new ToolServer(redactor, log);
      const admit = toolServer.admit.bind(toolServer);
      toolServer.admit = (...given) => admit(...given).then((seat) => (window.seats.push(seat), seat));
      servers.push(toolServer);
      const host = {
        editor,
        editorTools: window.editorTools,
        toolServer,
        attachments,
        folders: project.folders,
        project: () => window.settings,
        harnesses,
        redactor,
        log,
      };
      host.profiles = new Profiles(source, harnesses, redactor);
      window.rests = host.rests = new Rests(join(project.base, 'rests.json'), host.profiles, log);
      window.sessions = new Sessions(host, join(project.base, 'sessions'));
      window.races = new Races(window.sessions, join(project.base, 'races'));
      window.sessions.filesChanged.on((session) => window.races.noteApplied(session));
      opened.push(window.races, window.sessions);
      await window.sessions.load([project.root]);
      await window.races.load([project.root]);
      return window.sessions;
    },
    async reload() {
      await Promise.all([window.races.shutDown(), window.sessions.shutDown()]);
      return window.open();
    },
    async start(settings = {}, nature = {}) {
      if (!window.sessions) await window.open();
      const { root } = project;
      return window.sessions.create({
        home: root,
        folders: [root],
        settings: { profile: 'load', ...settings },
        ...nature,
      });
    },
  };
  onTestFinished(async () => {
    await Promise.all(opened.map((each) => each.shutDown()));
    for (const server of servers) server.dispose();
  });
  return window;
}

/** The approval that the session is about to wait for. */
export async function asked(session) {
  await expect.poll(() => session.gate?.approvals.size, { timeout: 20_000 }).toBe(1);
  return [...session.gate.approvals.values()][0];
}

export const rows = (session, kind) => session.journal.transcript.items.filter((item) => item.kind === kind);

/** What Hitch tells the agent ahead of the next prompt, without the summary for an agent that starts anew. */
export async function told(session) {
  const context = echoed(await session.send('echo')).slice(0, -1);
  return context.filter((block) => !block.includes('You are continuing')).join('\n');
}

/** The blocks of the prompt that the load agent's `echo` was sent. */
export const echoed = ({ text }) => JSON.parse(text.slice(0, text.lastIndexOf(']') + 1)).map((block) => block.text);
