// Runs inside Pi, which by itself asks about nothing: no tool runs until Hitch has allowed it.
// The function is passed on as text, so it can use nothing but its parameters.
import type { CallRequest } from '../wire';
import type { Context, Input, Modules, Pi, Settings, Tool, Verdict } from './api';

export function gate(pi: Pi, settings: Settings, { agent, fs }: Modules): void {
  const MAX_PREVIEW = 8 * 2 ** 20;
  const TAKES_PATH = /^(read|grep|find|ls|edit|write)$/;
  const fileTools = { edit: agent.createEditToolDefinition, write: agent.createWriteToolDefinition };
  /** The tools that ask by themselves, known by their schema: another extension may have one of the same name. */
  const asking = new Set<object>();
  const find = (name: string) => pi.getAllTools().find((tool) => tool.name === name);

  /** Throws, which Pi takes as a refusal, on anything but a yes. Without the signal, Stop would wait for an answer. */
  async function ask(ctx: Context | undefined, request: CallRequest, signal = ctx?.signal): Promise<string> {
    const answer = await ctx?.ui.input(settings.marker, JSON.stringify(request), { signal });
    const { allow, text = '' } = JSON.parse(answer ?? '{}') as Partial<Verdict>;
    if (allow !== true) throw new Error(text || 'The user did not allow this.');
    return text;
  }

  /** Runs Pi's own tool without its writing, which tells the exact path and text. */
  async function rehearse(name: keyof typeof fileTools, input: Input, cwd: string) {
    const seen: Pick<CallRequest, 'path' | 'before' | 'after'> = {};
    const operations = {
      access: fs.access,
      mkdir: () => {},
      async readFile(file: string) {
        const bytes = await fs.readFile(file);
        seen.before = bytes.toString();
        return bytes;
      },
      writeFile: (path: string, after: string) => Object.assign(seen, { path, after }),
    };
    await fileTools[name](cwd, { operations }).execute('', input);
    return Math.max(seen.before?.length ?? 0, seen.after?.length ?? 0) > MAX_PREVIEW ? { path: seen.path } : seen;
  }

  function register(tool: Tool): void {
    const parameters = { ...tool.parameters };
    asking.add(parameters);
    // Pi would ask about all the calls of a message before it ran any, so a file's second preview would be wrong.
    pi.registerTool({ ...tool, parameters, executionMode: 'sequential' });
  }

  // Not while loading: Pi would refuse to start if another extension had taken one of these names.
  pi.on('session_start', (_event, { cwd }) => {
    for (const name of ['edit', 'write'] as const) {
      if (find(name)?.sourceInfo.source !== 'builtin') continue;
      const own = fileTools[name](cwd);
      register({
        ...own,
        defaultActive: false,
        async execute(id, input, signal, onUpdate, ctx) {
          await ask(ctx, { id, tool: name, owner: 'pi', input, ...(await rehearse(name, input, cwd)) }, signal);
          return own.execute(id, input, signal, onUpdate, ctx);
        },
      });
    }
    for (const tool of settings.tools.filter(({ name }) => !find(name))) {
      register({
        ...tool,
        async execute(id, input, signal, _onUpdate, ctx) {
          const text = await ask(ctx, { id, tool: tool.name, owner: 'hitch', input }, signal);
          return { content: [{ type: 'text', text }], details: {} };
        },
      });
    }
  });

  pi.on('tool_call', async ({ toolCallId: id, toolName: tool, input }, ctx) => {
    const found = find(tool);
    if (found && asking.has(found.parameters)) return;
    const owner = found?.sourceInfo.source === 'builtin' ? 'pi' : 'other';
    // Pi has its own readings of "@", "~" and "file:" in a path.
    const target = TAKES_PATH.test(tool) && typeof input.path === 'string' && { path: input.path, content: '' };
    const { path } = target ? await rehearse('write', target, ctx.cwd) : {};
    await ask(ctx, { id, tool, owner, input, path });
  });
}
