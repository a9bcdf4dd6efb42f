// Opens the conversation, new, resumed or forked, with what the profile wishes.
import { RequestError, type ClientContext } from '@agentclientprotocol/sdk';
import { FailureError } from '../../core/failure';
import { cannotHonour } from '../../core/profile';
import type { Opening } from '../acp/agent';
import { hasProvider } from '../credentials';
import type { Launch } from '../harness';
import { hasRecord } from '../history';
import { projectFolders, projectInstructions, skillCatalogue } from '../instructions';
import { ENV_MODEL, NAME } from './launch';
import { logFile, MAIN, sessionFolder } from './logs';
import { cutAfter, hasTurn, tailor, type Wishes } from './stored';
import { sessionSchema } from './wire';

const SPOKEN = /"type":"turn\.prompt"/;

/** Resumes the thread if it can, and else begins anew. */
type Open = (thread?: string) => Promise<Opening>;

const unusable = (problem: string) =>
  new FailureError({ kind: 'crashed', message: `${NAME} ${problem}.`, fixes: [{ action: 'show-log' }] });

async function wishesOf({ profile, folders: [cwd, ...others], log }: Launch): Promise<Wishes> {
  const { systemPrompt, instructions, skills, tools, effort } = profile;
  // The working directory's instruction files are part of Kimi's own prompt.
  const unread = [...(systemPrompt ? projectFolders(cwd).reverse() : []), ...others];
  const additions = await Promise.all([
    projectInstructions(unread, { pass: ['.kimi-code/AGENTS.md'] }, log),
    projectInstructions(unread, { pass: ['AGENTS.md', 'agents.md'] }, log),
    skillCatalogue(skills),
  ]);
  const folders = others.length > 0 && `You may also work in these folders, by absolute paths:\n${others.join('\n')}`;
  return {
    systemPrompt,
    addition: [folders, ...additions, instructions].filter(Boolean).join('\n\n'),
    onlyMcp: tools?.builtin === false,
    noWeb: tools?.web === false,
    model: hasProvider(profile) ? { alias: ENV_MODEL, effort } : undefined,
  };
}

/** A field of the profile that a new session does not meet by itself. */
function wishedField({ profile }: Launch, wishes: Wishes): string | undefined {
  const fields = {
    systemPrompt: wishes.systemPrompt,
    instructions: profile.instructions,
    skills: profile.skills?.length,
    'tools.builtin': wishes.onlyMcp,
    'tools.web': wishes.noWeb,
    effort: wishes.model?.effort,
  };
  return Object.entries(fields).find(([, value]) => value)?.[0];
}

export class Thread {
  private constructor(
    readonly opening: Opening,
    /** Where Kimi stores it. */
    readonly folder: string,
    private wishes: Wishes,
    private readonly rpc: ClientContext,
    private readonly resume: Open,
  ) {}

  static async open(launch: Launch, home: string, rpc: ClientContext, open: Open): Promise<Thread> {
    const { profile, resume, forkAt, log } = launch;
    const [cwd, ...additionalDirectories] = launch.folders;
    const wishes = await wishesOf(launch);
    const field = wishedField(launch, wishes);

    async function folderOf(id: string): Promise<string> {
      const folder = await sessionFolder(home, id);
      if (!folder) throw unusable(`did not store its session in ${home}, where Hitch reads how a turn went`);
      return folder;
    }

    /** Without the MCP servers, which would only be started to be stopped. */
    async function closedSession(method: string, params: object): Promise<string> {
      const { sessionId } = sessionSchema.parse(await rpc.request(method, { cwd, mcpServers: [], ...params }));
      await rpc.request('session/close', { sessionId });
      return sessionId;
    }

    async function openTailored(id: string): Promise<Opening> {
      if (!(await tailor(await folderOf(id), wishes)) && field) {
        throw cannotHonour(profile, field, 'this version stores its sessions in a format that Hitch does not know');
      }
      return open(id);
    }

    async function goOn(id: string): Promise<Opening | undefined> {
      const folder = await sessionFolder(home, id);
      if (!folder || !(await hasRecord(logFile(folder, MAIN), SPOKEN))) return undefined;
      if (forkAt === undefined) return openTailored(id);
      if (!(await hasTurn(folder, forkAt))) return undefined;
      const copy = await closedSession('session/fork', { sessionId: id }).catch((error: unknown) => {
        if (!(error instanceof RequestError)) throw error;
        log.info(`${NAME} could not fork the conversation: ${error.message}`);
      });
      if (!copy) return undefined;
      await cutAfter(await folderOf(copy), forkAt);
      return openTailored(copy);
    }

    async function begin(): Promise<Opening> {
      if (!field && !wishes.addition) return open();
      const opening = await openTailored(await closedSession('session/new', { additionalDirectories }));
      if (!opening.resumed) throw unusable('could not open the session that it had just made');
      return { ...opening, resumed: false };
    }

    let opening = resume ? await goOn(resume) : undefined;
    // What stands in for a thread that could not be resumed has none of the wishes.
    if (opening?.resumed === false) await rpc.request('session/close', { sessionId: opening.id });
    if (!opening?.resumed) opening = await begin();
    return new Thread(opening, await folderOf(opening.id), wishes, rpc, open);
  }

  get model(): Wishes['model'] {
    return this.wishes.model;
  }

  /** Closes the session, which ends all that runs in it, and resumes it. */
  async reopen(model = this.wishes.model): Promise<void> {
    const { id } = this.opening;
    await this.rpc.request('session/close', { sessionId: id });
    const wishes = { ...this.wishes, model };
    const tailored = await tailor(this.folder, wishes);
    if (!(await this.resume(id)).resumed) throw unusable('could not open its session again');
    if (!tailored && model !== this.wishes.model) throw unusable('stores its sessions in a format Hitch does not know');
    this.wishes = wishes;
  }
}
