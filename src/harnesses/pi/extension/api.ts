// What Hitch's extension uses of Pi, and what passes between the extension and Hitch. Types only.

export interface PiModel {
  id: string;
  name: string;
  provider?: string;
  api: string;
  baseUrl: string;
  reasoning: boolean;
  input: string[];
  cost: object;
  contextWindow: number;
  maxTokens: number;
}

export interface Context {
  cwd: string;
  signal?: AbortSignal;
  model?: PiModel;
  isIdle(): boolean;
  ui: {
    input(title: string, placeholder: string, options: { signal?: AbortSignal }): Promise<string | undefined>;
    setStatus(key: string, text: string): void;
  };
  sessionManager: { getSessionId(): string; getSessionFile(): string | undefined; getLeafId(): string | null };
  modelRegistry: {
    getAvailable(): PiModel[];
    getProviderDisplayName(provider?: string): string;
    getProviderAuthStatus(provider?: string): { source?: string; label?: string };
    isUsingOAuth(model: PiModel): boolean;
  };
}

export type Input = Record<string, unknown>;

export interface Tool {
  name: string;
  parameters: object;
  defaultActive?: boolean;
  executionMode?: 'sequential';
  execute: (id: string, input: Input, signal?: AbortSignal, onUpdate?: unknown, ctx?: Context) => Promise<object>;
}

interface Events {
  session_start: object;
  before_agent_start: { systemPromptOptions: { customPrompt?: string; appendSystemPrompt: string } };
  tool_call: { toolCallId: string; toolName: string; input: Input };
}

export interface Pi {
  on<Name extends keyof Events>(name: Name, handler: (event: Events[Name], ctx: Context) => unknown): void;
  registerTool(tool: Tool): void;
  registerCommand(name: string, command: { handler: (args: string, ctx: Context) => void }): void;
  registerProvider(name: string, config: object): void;
  registerMcpServer(name: string, config: object): void;
  getAllTools(): { name: string; parameters: object; sourceInfo: { source: string } }[];
  sendMessage(message: object, options: object): void;
}

interface FileOperations {
  access(file: string): unknown;
  mkdir(folder: string): unknown;
  readFile(file: string): Promise<Buffer>;
  writeFile(file: string, text: string): unknown;
}

type FileTool = (cwd: string, options?: { operations: FileOperations }) => Tool;

/** The modules that Pi gives to its extensions. */
export interface Modules {
  agent: { createEditToolDefinition: FileTool; createWriteToolDefinition: FileTool };
  ai: {
    getModels(provider: string): PiModel[];
    getSupportedThinkingLevels(model: PiModel): string[];
    findEnvKeys(provider?: string): string[] | undefined;
  };
  fs: Pick<FileOperations, 'access' | 'readFile'>;
}

/** For one process. It holds secrets. */
export interface Settings {
  /** The name of Hitch's command, provider and dialogs. */
  marker: string;
  /** Either a server of the profile's own, or one of the vendors that Pi knows. */
  provider?: { name: string; apiKey: string; model: string } & (
    { baseUrl: string; api: string; vendor?: string } | { baseUrl?: undefined; api?: string; vendor: string }
  );
  servers: Record<string, object>;
  /** Definitions of the tools that Hitch answers. */
  tools: Omit<Tool, 'execute'>[];
  /** These come as an order, since they may be too long for a variable. */
  prompts?: { replace?: string; append?: string };
}

/** The argument of Hitch's command, which answers with a report. */
export interface Order {
  id: string;
  prompts?: Settings['prompts'];
  /** Blocks to put before the next prompt. */
  context?: string[];
  /** A model of the profile's own server, and whether it is to be told how hard to think. */
  offer?: { id: string; reasoning: boolean };
  listModels?: boolean;
}

/** `text` is for the model: a tool's result, or why the call was refused. */
export interface Verdict {
  allow: boolean;
  text?: string;
}
