// Finds "src/cart.ts:12" and its kin. The page cannot look at the disk, so the shape alone must tell a file from a
// time, a host with its port or an image with its tag.
import type { Place } from '../../core/row-actions';

/** A name without a folder needs one of these, since "example.com:80" has the same shape as "main.go:80". */
const EXTENSIONS = new Set(
  `adoc asm astro bash bat bazel bzl c cc cfg cjs clj cljs cmake cmd conf cpp cs cshtml csproj css csv cts cu cxx dart
  ejs el elm env erb erl ex exs f90 feature fish fs gd gleam glsl go gql gradle graphql groovy h haml hbs hcl heex hh hpp
  hs htm html ini ipynb java jl js json json5 jsonc jsonl jsx kt kts less lisp lock log lua m md mdx mjs mk ml mli mm mod
  mts nim nix php pl pm prisma properties proto ps1 psm1 py pyi pyx r rake razor rb rkt rs rst sass sbt scala scm scss sh
  snap sol sql sv svelte svg swift tex tf tfvars toml tpl ts tsv tsx twig txt v vb vhd vim vue wgsl xaml xml yaml yml
  zig zsh`.split(/\s+/),
);
const WELL_KNOWN =
  /^(?:(?:Make|Docker|Container|Gem|Rake|Jenkins|Just|Proc)file|README|LICENSE|\.(?:env|\w+(?:rc|ignore)))$/;

const LETTER = String.raw`[\p{L}\p{N}_.@+$~%-]`;
/** Web frameworks name routes "[id]" and "(group)". */
const PATH = String.raw`(?:file://)?(?:/?[A-Za-z]:(?=[\\/]))?[\\/]?(?:(?:${LETTER}+|\[+${LETTER}+\]+|\(${LETTER}+\))[\\/])*(?:\[${LETTER}+\])?${LETTER}+`;
const NUMBER = String.raw`[1-9]\d{0,6}`;
/** ":3", ":3:7", ":3-9", "#L3C7-L9", the compilers' "(3,7):" and Python's '", line 3'. */
const POSITION = [
  String.raw`:L?${NUMBER}(?::\d{1,5})?(?:[-–]L?${NUMBER}(?::\d{1,5})?)?`,
  String.raw`#L${NUMBER}(?:C\d{1,5})?(?:-L?${NUMBER}(?:C\d{1,5})?)?`,
  String.raw`\(${NUMBER},\d{1,5}\)(?= ?:)`,
  String.raw`", line ${NUMBER}`,
].join('|');

// Never from the middle of a word, a path or a web address.
const IN_TEXT = new RegExp(String.raw`(?<!${LETTER}|[\\/]|://\S{0,200})(${PATH})(${POSITION})(?!\w|\.\d)`, 'gu');
const AT_END = new RegExp(`(?:${POSITION})$`, 'u');
const WHOLE_PATH = new RegExp(`^${PATH}$`, 'u');
const ANY_POSITION = /[:#(]L?\d|", line \d/;
/** Longer lines are data or minified code. */
const LONGEST = 2000;

const nameOf = (path: string) => path.slice(path.search(/[^\\/]*$/));
const extensionOf = (path: string) => /\.([A-Za-z]\w*)$/.exec(path)?.[1]?.toLowerCase();
const hasFolder = (path: string) => /[\\/]/.test(path);

function isFile(path: string): boolean {
  const extension = extensionOf(path);
  if (WELL_KNOWN.test(nameOf(path))) return true;
  if (!extension) return false;
  if (!hasFolder(path)) return EXTENSIONS.has(extension) && !path.includes('@');
  return !/^[\w.-]+\.(?:com|org|net|io|dev)\//.test(path);
}

function decoded(path: string): string {
  try {
    return decodeURIComponent(path);
  } catch {
    return path;
  }
}

const withoutScheme = (path: string) => path.replace(/^file:\/\/(?=\/)/, '').replace(/^\/(?=[A-Za-z]:)/, '');

function placeOf(path: string, position = ''): Place {
  const [start = [], end = []] = position.split(/[-–]/).map((part) => part.match(/\d+/g)?.map(Number));
  const [[line, column], [endLine = 0]] = [start, end];
  return {
    path: path.startsWith('file://') ? withoutScheme(decoded(path)) : withoutScheme(path),
    ...(line && { line }),
    ...(column && { column }),
    ...(line && endLine > line && { endLine }),
  };
}

export interface Found {
  start: number;
  end: number;
  place: Place;
}

/** The places in a line of prose or output that name a line of a file. */
export function findPlaces(text: string): Found[] {
  if (text.length > LONGEST || !ANY_POSITION.test(text)) return [];
  return [...text.matchAll(IN_TEXT)].flatMap(({ 0: all, 1: path = '', 2: position, index }) =>
    isFile(path) ? { start: index, end: index + all.length, place: placeOf(path, position) } : [],
  );
}

function split(text: string): [path: string, position: string] {
  const at = AT_END.exec(text)?.index ?? text.length;
  return [text.slice(0, at), text.slice(at)];
}

/** Inline code that is one place and nothing else. Its ends are marked, so it may hold spaces, or lack a line. */
export function placeInCode(code: string): Place | undefined {
  if (code.length > LONGEST) return undefined;
  const [path, position] = split(code);
  const spaced = position && /^(?:\/|[A-Za-z]:[\\/])/.test(path);
  if (!WHOLE_PATH.test(spaced ? path.replace(/[ ()]/g, '_') : path) || !isFile(path)) return undefined;
  const sure = position || (hasFolder(path) && EXTENSIONS.has(extensionOf(path) ?? ''));
  return sure ? placeOf(path, position) : undefined;
}

/** The target of a Markdown link, if that is a file: not another scheme, another machine or a heading. */
export function placeInLink(href: string): Place | undefined {
  if (href.length > LONGEST) return undefined;
  const [target, position] = split(href);
  const path = withoutScheme(decoded(target.replace(/#.*/, '')));
  if (path.replace(/^[A-Za-z]:[\\/]/, '').includes(':') || /^[\\/]{2}/.test(path)) return undefined;
  return isFile(path) || (hasFolder(path) && !extensionOf(path)) ? placeOf(path, position) : undefined;
}
