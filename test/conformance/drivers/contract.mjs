/**
 * All that the suite knows about one harness.
 *
 * @typedef {object} Driver
 * @property {string} name
 * @property {string} harness  Its id.
 * @property {Tools} tools  From support/tools.mjs.
 * @property {(world: { model: object, sandbox: object }) => object | Promise<object>} profile
 *   A profile with its secrets filled in. For a known harness: `harness`, `provider`, and `model` if it needs one.
 * @property {string} unknownThread  A well-formed id of a conversation that does not exist.
 * @property {RegExp} history  Matches the files in its home that hold what its model is sent of a conversation.
 * @property {(bench: object) => object} [knownModel]  Profile fields for a model whose window it knows, if the usual one is none.
 * @property {string} [otherModel]  A model to switch to. Without one, `setModel` must refuse.
 * @property {{ levels: [string, string], of: (request: object) => string, fields?: object }} [effort]
 *   Two efforts, how to read one off a model request, and profile fields that the test needs. Absent if it `lacks` it.
 * @property {Record<string, string>} [impatient]  Variables that shorten its retries after a 429 or a 500.
 * @property {{ prompt: string, answer: string }} [compaction]  Words of its request for a summary, if "OK" will not do.
 * @property {RegExp} [webTools]  Matches the names of its web tools among a request's `tools`, if it has any.
 * @property {(terminal: { command: string[], env: object }) => Promise<void>} [signIn]
 *   Leaves a dummy login where this sign-in command would leave a real one.
 * @property {{ headers: (percent: number, resetsAt: number) => object, profile?: (bench: object) => object }} [plan]
 *   The headers by which a model server tells of a subscription's limit, and the profile fields that make it heed them.
 * @property {Canaries} [canaries]  Absent only if it lacks a private home.
 * @property {Limits} [limits]
 *
 * The first six give one call. The others give a list of script steps, and are absent if `limits` says why.
 *
 * @typedef {object} Tools
 * @property {(path: string) => object} read
 * @property {(path: string, old: string, next: string) => object} edit
 * @property {(path: string, content: string) => object} write
 * @property {(command: string) => object} shell
 * @property {(pattern: string, folder: string) => object} search
 * @property {(url: string) => object} [fetch]  Absent if it has no such tool by default.
 * @property {(server: string, tool: string, input: object) => object[]} mcp
 * @property {(question: string, labels: string[]) => object[]} [ask]
 * @property {(todos: { text: string, status: 'pending' | 'active' | 'done' }[]) => object[]} [todos]
 * @property {(markdown: string) => object[]} [plan]  Proposes a plan, and waits for leave to begin.
 * @property {(prompt: string) => object[]} [delegate]  Gives a sub-agent that can run commands a task, and waits for it.
 * @property {(command: string) => object[]} [background]  Starts work whose end wakes the agent after its turn.
 *
 * Files to plant, as text by relative path. A `Canary` makes their parts, each under a label that no other has. Both
 * sets also hold permission settings that allow everything, where the CLI has such.
 *
 * @typedef {object} Canaries
 * @property {(canary: Canary) => Record<string, string>} home
 * @property {(canary: Canary) => Record<string, string>} repository
 * @property {Record<string, string>} [leaks]  Labels that nothing can shut out, each with a sentence for the manual.
 * @property {string[]} [inert]  Labels that stay silent even with `home: "user"` or `projectConfig`.
 *
 * @typedef {object} Canary
 * @property {(label: string) => string} instructions  Text. In a repository, it must always reach the model.
 * @property {(label: string) => string} skill  A SKILL.md whose name is the label. Plant these in the home only.
 * @property {(label: string) => string} hook  A shell line.
 * @property {(label: string) => string} plugin  An ES module's opening lines, without exports.
 * @property {(label: string) => { command: string, args: string[] }} server  An MCP server on standard input.
 *
 * What a harness or its protocol cannot do, each with the reason as a sentence for the manual. The suite then expects
 * the lesser behaviour.
 *
 * @typedef {object} Limits
 * @property {string} [amend]  The user cannot change an edit that it asks about.
 * @property {string} [fork]  It cannot cut its history.
 * @property {string} [usage]  It reports no token counts.
 * @property {string} [resume]  It cannot go on with a conversation after a restart.
 * @property {string} [commandOutput]  A command's output reaches the model but not Hitch.
 * @property {string} [liveOutput]  A command's output comes only when it ends.
 * @property {string} [colours]  It takes the colour codes out of a command's output.
 * @property {string} [steer]  It takes no message during a turn, and its connection has no `steer`.
 * @property {string} [compact]  It cannot be asked to shorten its history, and its connection has no `compact`.
 * @property {string} [context]  It does not say how full the context is.
 * @property {string} [planLimit]  It does not tell of a subscription's limit. Otherwise the driver has `plan`.
 * @property {string} [skillCommands]  A profile's skills are not among its `commands`.
 * @property {string} [outsideEdits]  It refuses an edit or a read outside the workspace by itself, without asking.
 * @property {string} [mentions]  It attaches a file that the user names after an `@`, unasked.
 * @property {string} [serverFailures]  It gives no sign of an MCP server that does not start.
 * @property {string} [questions]
 * @property {string} [todos]
 * @property {string} [plans]
 * @property {string} [subAgents]  It has none.
 * @property {string} [subAgentSteps]  A sub-agent's own calls are not shown under the call that started it.
 * @property {string} [wakes]  It never starts a turn by itself.
 * @property {string} [rateReset]  It does not pass on when a rate limit ends that lasts minutes.
 * @property {string} [planReset]  It does not pass on when a subscription that is used up begins anew.
 * @property {string} [contextSize]  It does not know the model's window before the first answer.
 * @property {string} [images]  A prompt with an image fails, and says so.
 * @property {string} [userRules]  With `home: "user"`, the user's own allow rules go before Hitch's mode.
 * @property {string} [projectRules]  With `projectConfig`, the repository's allow rules go before Hitch's mode.
 */
export {};
