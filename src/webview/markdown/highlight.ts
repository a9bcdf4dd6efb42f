// Syntax colours. The highlighter and each language are chunks of their own, loaded when code first needs them.
import { signal, type Signal } from '@preact/signals';
import type { HLJSApi, LanguageFn } from 'highlight.js';

type Load = () => Promise<{ default: LanguageFn }>;

/** The names that fences use for each language. */
const LANGUAGES: Record<string, Load> = {
  'bash sh shell zsh': () => import('highlight.js/lib/languages/bash'),
  'c h': () => import('highlight.js/lib/languages/c'),
  'cpp c++ cc hpp': () => import('highlight.js/lib/languages/cpp'),
  'csharp cs c#': () => import('highlight.js/lib/languages/csharp'),
  'css scss less': () => import('highlight.js/lib/languages/css'),
  'diff patch': () => import('highlight.js/lib/languages/diff'),
  'dockerfile docker': () => import('highlight.js/lib/languages/dockerfile'),
  'go golang': () => import('highlight.js/lib/languages/go'),
  'ini toml': () => import('highlight.js/lib/languages/ini'),
  java: () => import('highlight.js/lib/languages/java'),
  'javascript js jsx mjs cjs': () => import('highlight.js/lib/languages/javascript'),
  'json jsonc json5 jsonl': () => import('highlight.js/lib/languages/json'),
  'kotlin kt': () => import('highlight.js/lib/languages/kotlin'),
  'makefile make': () => import('highlight.js/lib/languages/makefile'),
  'markdown md': () => import('highlight.js/lib/languages/markdown'),
  php: () => import('highlight.js/lib/languages/php'),
  'powershell ps1 pwsh': () => import('highlight.js/lib/languages/powershell'),
  'python py': () => import('highlight.js/lib/languages/python'),
  'ruby rb': () => import('highlight.js/lib/languages/ruby'),
  'rust rs': () => import('highlight.js/lib/languages/rust'),
  sql: () => import('highlight.js/lib/languages/sql'),
  swift: () => import('highlight.js/lib/languages/swift'),
  'typescript ts tsx mts cts': () => import('highlight.js/lib/languages/typescript'),
  'xml html svg vue': () => import('highlight.js/lib/languages/xml'),
  'yaml yml': () => import('highlight.js/lib/languages/yaml'),
};

const LOADERS = new Map(
  Object.entries(LANGUAGES).flatMap(([names, load]) => names.split(' ').map((name) => [name, load] as const)),
);

/** A run of code with the CSS classes of its innermost scope, or "" for none. */
interface Span {
  text: string;
  scope: string;
}

type Highlighter = (code: string) => Span[];

const ESCAPES: Record<string, string> = { '&amp;': '&', '&lt;': '<', '&gt;': '>', '&quot;': '"', '&#x27;': "'" };

/** The library only answers in HTML, of spans and escaped text alone, which is read here and not by the browser. */
function spansOf(html: string): Span[] {
  const spans: Span[] = [];
  const scopes: string[] = [];
  for (const [, scope, text] of html.matchAll(/<span class="([^"]*)">|<\/span>|([^<]+)/g)) {
    if (scope !== undefined) scopes.push(scope);
    else if (text === undefined) scopes.pop();
    else spans.push({ scope: scopes.at(-1) ?? '', text: text.replace(/&[#\w]+;/g, (name) => ESCAPES[name] ?? name) });
  }
  return spans;
}

async function loadHighlighter(language: string, load: Load): Promise<Highlighter> {
  const [core, grammar] = await Promise.all([import('highlight.js/lib/core'), load()]);
  const library: HLJSApi = core.default;
  library.registerLanguage(language, grammar.default);
  return (code) => spansOf(library.highlight(code, { language, ignoreIllegals: true }).value);
}

/** Text rushes past unread. Colouring it would make a thousand elements for each frame, and long pauses to collect them. */
export const rushing = signal(false);

const highlighters = new Map<Load, Signal<Highlighter | undefined>>();

/** Nothing for an unknown language, or while it loads; a component that asked is drawn again once it has. */
export function highlighterFor(language: string): Highlighter | undefined {
  const name = language.toLowerCase();
  const load = LOADERS.get(name);
  if (!load) return undefined;
  if (!highlighters.has(load)) {
    const slot = signal<Highlighter>();
    highlighters.set(load, slot);
    loadHighlighter(name, load).then((highlighter) => (slot.value = highlighter), reportError);
  }
  return highlighters.get(load)?.value;
}
