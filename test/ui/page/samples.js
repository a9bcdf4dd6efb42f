// Conversations for the page to show.

export const prompt = (text) => ({ kind: 'prompt', text, turn: 'turn' });
export const text = (value) => ({ kind: 'text', text: value });
export const tool = (call, more) => ({ kind: 'tool', call, status: 'completed', output: '', ...more });
export const command = (line, more) => tool({ kind: 'command', title: 'Run', subject: line, input: line }, more);

const section = (n) => `## Step ${n}

The parser reads each **token** once and keeps a small \`cursor\`, so the cost of step ${n} grows with the input and not with its square. Nothing else changes in this pass.

- Check the *header* of block ${n}
- Move the cursor past the comment
- Report the first error only

\`\`\`ts
export function step${n}(input: string): number {
  const parts = input.split(',');
  return parts.length + ${n};
}
\`\`\`

`;

export const repeat = (count, make) => Array.from({ length: count }, (_, index) => make(index + 1));
export const sections = (count) => repeat(count, section).join('');

export const editApproval = {
  kind: 'approval',
  request: {
    id: 'edit-1',
    kind: 'edit',
    title: 'Edit 3 files',
    scope: 'edits in the workspace',
    amendable: true,
    files: [
      { path: '/project/src/cart.ts', label: 'src/cart.ts', preview: { kind: 'modified', added: 4, removed: 1 } },
      { path: '/project/src/round.ts', label: 'src/round.ts', preview: { kind: 'added', added: 12, removed: 0 } },
      { path: '/project/report.ipynb', label: 'report.ipynb' },
    ],
  },
};

export const rewound = { kind: 'rewound', op: 'op-1', turns: 2, files: 1 };

export const question = {
  kind: 'question',
  id: 'question-1',
  open: true,
  questions: [
    {
      text: 'How should totals be rounded?',
      multiple: false,
      options: [{ label: 'Half up', detail: 'What most shops do' }, { label: 'Half even' }],
    },
    { text: 'Where else?', multiple: true, options: [{ label: 'Invoices' }, { label: 'Refunds' }] },
  ],
};

const ANSWER = `## What was wrong

The discount came off **after** tax, so \`total()\` was too high. See [the rule](https://example.com/tax).

\`\`\`ts
// Discount first, then tax.
export function total(cart: Cart): number {
  const net = sum(cart.items) - cart.discount;
  return round(net * 1.2, 'half-up');
}
\`\`\`

| Case | Before | After |
|---|--:|--:|
| No discount | 12.00 | 12.00 |
| Coupon | 10.00 | 9.60 |

1. Fixed the order
   - also in \`refund()\`
2. Added a test

- [x] Unit tests
- [ ] Release notes

> Old invoices are not recalculated.`;

export const end = (more) => ({
  kind: 'end',
  end: { status: 'completed' },
  profile: 'claude-code',
  durationMs: 8200,
  ...more,
});
const npmTest = { id: 'run-1', kind: 'command', title: 'Run a command', detail: 'npm test', files: [] };

/** One of every kind of row. */
export const everything = [
  prompt('The cart total is wrong when there is a coupon. Fix it.'),
  { kind: 'thinking', text: 'The order of discount and tax looks suspect.' },
  tool({ kind: 'read', title: 'Read', paths: ['/project/src/messages.ts'] }, { output: 'export const total = 1;' }),
  tool({ kind: 'agent', title: 'Agent', subject: 'Find the callers' }),
  tool({ kind: 'search', title: 'Search', subject: 'total\\(' }, { nested: true }),
  { kind: 'approval', request: npmTest, outcome: 'allowed', remark: { always: true } },
  command('npm test', {
    status: 'failed',
    exitCode: 1,
    output: '\x1b[31mFAIL\x1b[0m cart.test.ts\n  expected 9.6, got 10\n',
    outputFile: { file: 'output-1', bytes: 3_000_000 },
  }),
  { kind: 'approval', request: { ...editApproval.request, id: 'edit-0' }, outcome: 'stale' },
  text(ANSWER),
  end({ usage: { input: 1200, output: 310, cacheRead: 18_000, costUsd: 0.04 } }),
  prompt('Now the invoices'),
  { kind: 'notice', level: 'warning', text: 'The provider is overloaded. Trying again in 2 s.' },
  end({
    end: {
      status: 'failed',
      error: {
        kind: 'signed-out',
        message: 'Claude Code is not signed in.',
        fixes: [{ action: 'sign-in', harness: 'claude-code' }, { action: 'show-log' }],
      },
    },
  }),
  prompt('Again'),
  {
    kind: 'approval',
    request: { ...npmTest, detail: 'rm -rf build' },
    outcome: 'rejected',
    remark: { reason: 'The build takes an hour. Keep it.' },
  },
  command('rm -rf build', { status: 'rejected' }),
  end({ end: { status: 'stopped' } }),
  rewound,
  prompt('Go on'),
  {
    kind: 'todos',
    todos: [
      { text: 'Find the cause', status: 'done' },
      { text: 'Round in one place', status: 'active' },
      { text: 'Run the tests', status: 'pending' },
    ],
  },
  question,
  editApproval,
];

export const agents = [
  { harness: 'claude-code', name: 'Claude Code', installed: true },
  { harness: 'opencode', name: 'opencode', installed: false },
];

export const diff = {
  path: '/project/src/cart.ts',
  added: 4,
  removed: 2,
  line: 12,
  lines: [
    '   function total(cart: Cart) {',
    '-    const gross = sum(cart.items) * 1.2;',
    '-    return gross - cart.discount;',
    '+    const net = sum(cart.items) - cart.discount;',
    '+    return round(net * 1.2);',
    '   }',
    '…',
    '+',
    '+  export { total };',
  ],
};
export const edit = (diffs, more) =>
  tool({ kind: 'edit', title: 'Edit', paths: diffs.map(({ path }) => path) }, { diffs, ...more });

export const plan = (detail) => ({
  kind: 'approval',
  request: { id: 'plan-1', kind: 'plan', title: 'Go ahead with this plan?', detail, files: [] },
});

export const failed = (fixes) =>
  end({ end: { status: 'failed', error: { kind: 'provider', message: 'The provider is overloaded.', fixes } } });

export const meter = {
  context: { used: 170_000, size: 200_000 },
  plan: { usedPercent: 40, resetsAt: Date.now() + 3 * 3_600_000 },
  usage: { input: 1200, output: 310, cacheRead: 18_000, costUsd: 0.04 },
};

const swatches = (first) => repeat(8, (n) => `\x1b[${first + n - 1}m${first + n - 1}\x1b[0m`).join(' ');
const PALETTE = [30, 90, 40, 100].map(swatches).join('\n');
const COMPILER = '\x1b[96msrc/cart.ts\x1b[0m:\x1b[93m12\x1b[0m:\x1b[93m7\x1b[0m - \x1b[91merror\x1b[0m TS2322';

/** The rows of a turn at work, to follow `everything`. */
export const atWork = [
  { ...prompt('Use this'), attachments: [{ kind: 'file', path: '/project/src/cart.ts' }, { kind: 'problems' }] },
  text('The fault is at src/cart.ts:12, called from `src/pay.ts:40-44` and [refund](src/refund.ts#L7).'),
  { ...plan('1. Round once'), outcome: 'rejected', remark: { reason: 'Add a test too.' } },
  edit([diff]),
  edit([diff, { ...diff, path: '/project/src/a/very/long/path/to/the/refund.ts' }]),
  { kind: 'steer', text: 'Leave the tests alone', attachments: [{ kind: 'diff' }] },
  command('colours', {
    output: `${PALETTE}\n\x1b[7m reverse \x1b[0m \x1b[2mdim\x1b[0m \x1b[38;5;226m256\x1b[38;2;20;20;60m true\x1b[0m\n`,
    tail: '…\nDone',
    outputFile: { file: 'output-2', bytes: 90_000 },
  }),
  command('npx tsc', { status: 'running', output: `Checking\n${COMPILER}\n10%\r55%` }),
  plan('## Plan\n\n1. Round in `total()`\n2. Test it'),
  everything.find(({ kind }) => kind === 'todos'),
];
