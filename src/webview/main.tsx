import '@vscode/codicons/dist/codicon.css';
import './styles/base.css';
import './styles/markdown.css';
import './styles/code.css';
import './styles/rows.css';
import './styles/cards.css';
import './styles/dock.css';
import './presence';
import { render } from 'preact';
import { Dock } from './dock/dock';
import { Find, tellFind } from './find/find';
import { onHost, post } from './host';
import { Log } from './log/log';
import { chat, empty, receive, viewport } from './store';
import { Welcome } from './welcome';

function Page() {
  const state = chat.value;
  return (
    <main class="page">
      <div class="stage">
        <Find />
        <Log key={viewport.value} viewport={viewport.value} />
        {state && empty.value && state.phase === 'idle' && <Welcome {...state} />}
      </div>
      <Dock state={state} />
    </main>
  );
}

const root = document.getElementById('root');
if (root) render(<Page />, root);
onHost(receive);
onHost(tellFind);
post({ type: 'ready' });
