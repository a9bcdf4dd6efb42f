// The licences of the libraries in the bundles. The list is esbuild's own, so it cannot drift from what is shipped.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { readJson } from './npm.mjs';
import { ROOT, SetupError } from './process.mjs';

const PACKAGE = /^.*node_modules\/(?:@[^/]+\/)?[^/]+/;
/** How Rolldown marks a library that a package has bundled into its own files, where esbuild cannot see it. */
const INLINED = /^\/\/#region .*\/(node_modules\/(?:@[^/]+\/)?[^/]+)\//gm;
const LEGAL_FILE = /^(licen[cs]e|copying|notice)/i;

const read = (...path) => readFileSync(join(ROOT, ...path), 'utf8');

function packagesIn(input) {
  const [folder] = PACKAGE.exec(input) ?? [];
  if (!folder) return [];
  const source = /\.[cm]?js$/.test(input) ? read(input) : '';
  return [folder, ...[...source.matchAll(INLINED)].map(([, inlined]) => inlined)];
}

function termsOf(folder, { license, author }) {
  const files = readdirSync(join(ROOT, folder)).filter((name) => LEGAL_FILE.test(name));
  if (files.length > 0) return files.sort().map((name) => read(folder, name));
  if (license !== 'MIT' || !author)
    throw new SetupError(`A bundle holds code of ${folder}, which has no licence file.`);
  // Its manifest names the licence, whose words are those of ours.
  return [`Copyright (c) ${author.name ?? author}`, /Permission is hereby granted[^]*/.exec(read('LICENSE'))[0]];
}

function noticeOf(folder) {
  if (!existsSync(join(ROOT, folder)))
    throw new SetupError(`A library has ${folder} built in. Add that to devDependencies, for its licence.`);
  const manifest = readJson(join(ROOT, folder, 'package.json'));
  const terms = termsOf(folder, manifest).map((text) => text.replaceAll('\r\n', '\n').trim());
  const { name, version, license } = manifest;
  return { license, text: [`${name} ${version} (${license})`, ...terms].join('\n\n') };
}

/** @param {import('esbuild').Metafile[]} metafiles */
export function thirdPartyNotices(metafiles) {
  const inputs = metafiles
    .flatMap(({ outputs }) => Object.values(outputs))
    .flatMap((output) => Object.entries(output.inputs))
    .flatMap(([input, { bytesInOutput }]) => (bytesInOutput > 0 ? input : []));
  // Like texts side by side take less room in the package.
  const notices = [...new Set(inputs.flatMap(packagesIn))]
    .map(noticeOf)
    .sort((a, b) => (a.license + a.text).localeCompare(b.license + b.text, 'en'));
  const head = 'Hitch contains parts of the libraries below, each under its own licence.';
  return `${[head, ...new Set(notices.map(({ text }) => text))].join(`\n\n${'='.repeat(80)}\n`)}\n`;
}
