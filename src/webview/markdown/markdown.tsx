// Marked's tokens as elements. Nothing here makes HTML out of a string, so what an agent says stays text.
import type { MarkedToken, Token, Tokens } from 'marked';
import type { ComponentChildren } from 'preact';
import { useMemo } from 'preact/hooks';
import { post } from '../host';
import { splitBlocks, wholeCode, type Block } from './blocks';
import { Code } from './code';
import { decodeEntities, isWebLink, lex } from './lex';
import { PlaceLink, withPlaces } from './place-link';
import { placeInCode, placeInLink } from './places';

/** A whole text at once, where it is not windowed. */
export function Markdown({ text }: { text: string }) {
  const blocks = useMemo(() => splitBlocks(text), [text]);
  return (
    <div>
      {blocks.map((_, index) => (
        <MarkdownBlock blocks={blocks} index={index} />
      ))}
    </div>
  );
}

export function MarkdownBlock({ blocks, index }: { blocks: readonly Block[]; index: number }) {
  const block = blocks[index];
  if (!block) return null;
  return (
    <div class={block.kind === 'prose' && block.joined ? 'markdown joined' : 'markdown'}>
      {block.kind === 'code' ? <Code {...block} whole={() => wholeCode(blocks, index)} /> : <Prose text={block.text} />}
    </div>
  );
}

function Prose({ text }: { text: string }) {
  return useMemo(() => <>{show(lex(text))}</>, [text]);
}

/** @param inLink the label of a link, which cannot hold another */
const show = (tokens: Token[], inLink = false): ComponentChildren =>
  (tokens as MarkedToken[]).map((token) => showToken(token, inLink));

function showToken(token: MarkedToken, inLink: boolean): ComponentChildren {
  switch (token.type) {
    case 'space':
      return null;
    case 'text':
      if (token.tokens) return show(token.tokens, inLink);
      return inLink ? decodeEntities(token.text) : withPlaces(decodeEntities(token.text));
    case 'escape':
      return token.text;
    case 'paragraph':
      return <p>{show(token.tokens)}</p>;
    case 'heading': {
      const Heading = `h${token.depth}` as 'h1';
      return <Heading>{show(token.tokens)}</Heading>;
    }
    case 'blockquote':
      return <blockquote>{show(token.tokens)}</blockquote>;
    case 'list':
      return showList(token);
    case 'checkbox':
      return (
        <span
          class={`checkbox codicon codicon-${token.checked ? 'pass-filled' : 'circle-large'}`}
          role="img"
          aria-label={token.checked ? 'Done' : 'Not done'}
        />
      );
    case 'table':
      return showTable(token);
    case 'code':
      return <Code text={token.text} language={token.lang ?? ''} first last whole={() => token.text} />;
    case 'hr':
      return <hr />;
    case 'br':
      return <br />;
    case 'strong':
      return <strong>{show(token.tokens, inLink)}</strong>;
    case 'em':
      return <em>{show(token.tokens, inLink)}</em>;
    case 'del':
      // One tilde on each side is far more often "~5 to ~10" or a pair of home paths than a strikethrough.
      return token.raw.startsWith('~~') ? (
        <del>{show(token.tokens, inLink)}</del>
      ) : (
        ['~', show(token.tokens, inLink), '~']
      );
    case 'codespan':
      return <code>{inLink ? token.text : showCode(token.text)}</code>;
    case 'link':
      return showLink(token);
    case 'image':
    case 'html':
    case 'def':
    case 'list_item':
      return token.raw;
  }
}

function showList({ items, ordered, start }: Tokens.List) {
  const children = items.map((item) => <li class={item.task ? 'task' : undefined}>{show(item.tokens)}</li>);
  return ordered ? <ol start={start === '' ? 1 : start}>{children}</ol> : <ul>{children}</ul>;
}

function showTable({ header, rows }: Tokens.Table) {
  return (
    <div class="table" tabIndex={0}>
      <table>
        <thead>
          <tr>
            {header.map((cell) => (
              <th class={cell.align ?? undefined}>{show(cell.tokens)}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr>
              {row.map((cell) => (
                <td class={cell.align ?? undefined}>{show(cell.tokens)}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

function showCode(code: string) {
  const place = placeInCode(code);
  return place ? <PlaceLink place={place}>{code}</PlaceLink> : withPlaces(code);
}

function showLink({ href, tokens }: Tokens.Link) {
  const place = placeInLink(href);
  if (place) return <PlaceLink place={place}>{show(tokens, true)}</PlaceLink>;
  if (!isWebLink(href)) return <span title={href}>{show(tokens)}</span>;
  const open = (event: MouseEvent) => {
    event.preventDefault();
    // VS Code listens for link clicks on the body, and would open this one a second time.
    event.stopPropagation();
    post({ type: 'open-link', url: href });
  };
  return (
    <a href={href} title={href} onClick={open}>
      {show(tokens, true)}
    </a>
  );
}
