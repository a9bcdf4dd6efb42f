import { useEffect, useMemo, useRef, useState } from 'preact/hooks';
import { IconButton, singleClick } from '../controls';
import { post } from '../host';
import { highlighterFor, rushing } from './highlight';

interface CodeProps {
  text: string;
  language: string;
  /** Whether this part is the top and the bottom of its block. */
  first: boolean;
  last: boolean;
  whole: () => string;
}

/** Longer lines are minified code or data: colours add nothing, and would cost thousands of elements. */
const LONGEST_COLOURED_LINE = 500;

export function Code({ text, language, first, last, whole }: CodeProps) {
  const name = /^[\w+#-]*/.exec(language)?.[0] ?? '';
  // What has its colours keeps them.
  const plain = useRef(true);
  plain.current &&= rushing.value;
  const highlight = plain.current ? undefined : highlighterFor(name);
  const content = useMemo(() => {
    if (!highlight || text.split('\n').some((line) => line.length > LONGEST_COLOURED_LINE)) return text;
    return highlight(text).map((span) => (span.scope ? <span class={span.scope}>{span.text}</span> : span.text));
  }, [highlight, text]);

  return (
    <div class={`code${first ? ' first' : ''}${last ? ' last' : ''}`}>
      {first && (
        <div class="code-bar">
          <span>{name}</span>
          <span class="code-actions">
            <IconButton
              icon="insert"
              name="Insert"
              title="Insert at the cursor"
              onClick={singleClick(() => post({ type: 'insert', text: whole() }))}
            />
            <CopyButton text={whole} />
          </span>
        </div>
      )}
      <pre>{content}</pre>
    </div>
  );
}

function CopyButton({ text }: { text: () => string }) {
  const [copied, setCopied] = useState(false);
  useEffect(() => {
    if (!copied) return;
    const timer = setTimeout(() => setCopied(false), 1500);
    return () => clearTimeout(timer);
  }, [copied]);

  const copy = () => {
    post({ type: 'copy', text: text() });
    setCopied(true);
  };
  return <IconButton icon={copied ? 'check' : 'copy'} name="Copy" title={copied ? 'Copied' : 'Copy'} onClick={copy} />;
}
