// What an edit did, in a few lines under its row.
import type { SmallDiff } from '../../core/items';
import { shownPath } from '../../core/paths';
import { plural } from '../../core/plural';
import { LineCounts, Link } from '../controls';
import { post } from '../host';
import { isSelecting, PlaceLink } from '../markdown/place-link';
import { folders } from '../store';

/** What a folded row shows. */
const BRIEF = { files: 3, lines: 6 };

/** @param onMore opens the row. Absent if it is open. */
export function Diffs({ diffs, onMore }: { diffs: SmallDiff[]; onMore?: () => void }) {
  const shown = onMore ? diffs.slice(0, BRIEF.files) : diffs;
  const rest = diffs.length - shown.length;
  return (
    <>
      {shown.map((diff) => (
        <Diff diff={diff} counted={diffs.length > 1} brief={onMore !== undefined} />
      ))}
      {onMore && (rest > 0 || shown.some(({ lines }) => lines.length > BRIEF.lines)) && (
        <Link class="more" onClick={onMore}>
          {rest > 0 ? `Show ${plural(rest, 'more file')}` : 'Show more lines'}
        </Link>
      )}
    </>
  );
}

/** Deep code would be out of sight in a narrow view. */
function withoutIndent(lines: string[]): string[] {
  const indent = Math.min(...lines.map((line) => line.slice(1).search(/\S/)).filter((at) => at >= 0));
  return lines.map((line) => line.charAt(0) + line.slice(1 + indent));
}

function Diff({ diff, counted, brief }: { diff: SmallDiff; counted: boolean; brief: boolean }) {
  const { path, line, cut } = diff;
  const lines = withoutIndent(brief ? diff.lines.slice(0, BRIEF.lines) : diff.lines);
  const name = shownPath(folders.value, path);
  return (
    <div class={brief ? 'diff brief' : 'diff'} role="group" aria-label={`Changes to ${name}`}>
      <div class="diff-name">
        <PlaceLink place={{ path, line }}>
          {name}:{line}
        </PlaceLink>
        {counted && <LineCounts {...diff} />}
      </div>
      <pre onClick={() => isSelecting() || post({ type: 'open-file', path, line })}>
        {lines.map((text) => {
          const Tag = text.startsWith('+') ? 'ins' : text.startsWith('-') ? 'del' : 'span';
          return (
            <Tag>
              <span class="sign">{text.charAt(0)}</span>
              {text.slice(1)}
            </Tag>
          );
        })}
      </pre>
      {cut && !brief && <div class="diff-name quiet">The rest is in the file</div>}
    </div>
  );
}
