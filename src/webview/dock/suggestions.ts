// What the menu offers for the "@…" or "/…" at the caret.
import fuzzysort from 'fuzzysort';
import { useEffect, useState } from 'preact/hooks';
import type { Attachment, SlashCommand } from '../../core/attachments';
import type { Mention } from '../../core/composer';
import { messageOf } from '../../core/failure';
import { ask } from './ask';
import { looksOf } from './chips';
import { commandNames } from './draft';

const MAX_COMMANDS = 200;
const RETRY_MS = 200;
/** A language server is asked only once typing pauses. */
const SYMBOLS_MS = 150;

export interface Trigger {
  sign: '@' | '/';
  /** Where the sign is in the text. */
  start: number;
  query: string;
}

export interface Suggestion {
  key: string;
  icon?: string;
  name: string;
  detail: string;
  /** Replaces the sign and the query. */
  words: string;
  attachment?: Attachment;
}

interface Suggestions {
  options: Suggestion[];
  /** The options are those of an earlier query. */
  stale?: boolean;
  /** What is being waited for. */
  busy?: string;
  error?: string;
}

export function triggerAt(text: string, caret: number): Trigger | undefined {
  const command = /^\/([\w:.-]*)$/.exec(text.slice(0, caret))?.[1];
  if (command !== undefined)
    return /^[^\s]/.test(text.slice(caret)) ? undefined : { sign: '/', start: 0, query: command };
  // Not in an address such as a@b.c. Scripts without spaces may come right before it.
  const query = /(?<![\w.@/`'"-])@(\S*)$/.exec(text.slice(Math.max(0, caret - 200), caret))?.[1];
  return query === undefined ? undefined : { sign: '@', start: caret - query.length - 1, query };
}

const suggestionOf = (mention: Mention): Suggestion => ({
  ...mention,
  key: `${mention.detail} ${mention.words}`,
  icon: looksOf(mention.attachment).icon,
});

function fixedFor(query: string): Suggestion[] {
  const fixed = [
    { kind: 'problems', words: 'the problems', names: ['problems', 'errors'] },
    { kind: 'diff', words: 'the git diff', names: ['diff', 'gitdiff', 'changes'] },
  ] as const;
  return fixed
    .filter(({ names }) => names.some((name) => name.startsWith(query.toLowerCase())))
    .map(({ kind, words }) => ({ ...looksOf({ kind }), key: kind, words, attachment: { kind } }));
}

/** @param query absent while the menu is not for mentions */
export function useMentions(query: string | undefined): Suggestions {
  const [files, setFiles] = useState<{ query: string; mentions: Mention[]; partial?: boolean; error?: string }>();
  const [symbols, setSymbols] = useState<{ query: string; mentions: Mention[] }>();
  useEffect(() => {
    if (query === undefined) return setFiles(undefined);
    let current = true;
    const later = (ms: number, act: () => Promise<void>) => setTimeout(() => current && void act(), ms);
    const findFiles = async () => {
      const found = await ask('files', query).catch((error) => ({ mentions: [], error: messageOf(error) }));
      if (current) setFiles({ query, ...found });
      if ('partial' in found && found.partial) later(RETRY_MS, findFiles);
    };
    void findFiles();
    if (/^[^/\\]{2,}$/.test(query)) {
      later(SYMBOLS_MS, async () => {
        const mentions = await ask('symbols', query).catch(() => []);
        if (current) setSymbols({ query, mentions });
      });
    }
    return () => (current = false);
  }, [query]);

  // Symbols come last, so that their late arrival moves no row.
  const found = [...(files?.mentions ?? []), ...(symbols && symbols.query === query ? symbols.mentions : [])];
  return {
    options: [...fixedFor(query ?? ''), ...found.map(suggestionOf)],
    stale: files?.query !== query,
    busy: !files || files.partial ? 'Listing files…' : undefined,
    error: files?.error,
  };
}

/** Asks once each time that the menu opens. @param owner changes when the commands may be others */
export function useCommands(query: string | undefined, owner: string): Suggestions {
  const [known, setKnown] = useState<{ owner: string; commands?: SlashCommand[]; error?: string }>();
  const open = query !== undefined;
  useEffect(() => {
    if (!open) return setKnown((last) => (last?.error ? undefined : last));
    let current = true;
    ask('commands', null).then(
      (commands) => {
        commandNames.value = commands.map(({ name }) => name);
        if (current) setKnown({ owner, commands });
      },
      (error) => current && setKnown({ owner, error: messageOf(error) }),
    );
    return () => (current = false);
  }, [open, owner]);

  if (known?.owner !== owner) return { options: [], busy: 'Asking the agent for its commands…' };
  const { commands = [], error } = known;
  const found = query
    ? fuzzysort.go(query, commands, { key: 'name', limit: MAX_COMMANDS, threshold: 0 }).map(({ obj }) => obj)
    : commands.slice(0, MAX_COMMANDS);
  const options = found.map(({ name, hint, description = '' }) => ({
    key: name,
    name: `/${name}`,
    detail: [hint, description].filter(Boolean).join(' · '),
    words: `/${name}`,
  }));
  return { options, error };
}
