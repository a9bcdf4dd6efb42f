import '@vscode/codicons/dist/codicon.css';
import '../styles/base.css';
import './board.css';
import { render } from 'preact';
import { Icon } from '../controls';
import { Form } from './form';
import { History } from './history';
import { board, post } from './host';
import { Race } from './race';

function Board() {
  const state = board.value;
  return (
    <main class="page board">
      <div class="sheet">
        {state?.race && <Race key={state.race.id} race={state.race} />}
        {state?.form && <Form form={state.form} problem={state.problem} />}
        {!state?.race && !state?.form && (
          <p class="quiet inline">
            <Icon name="loading" /> Looking for agents…
          </p>
        )}
        {state && <History {...state} />}
      </div>
    </main>
  );
}

const root = document.getElementById('root');
if (root) render(<Board />, root);
post({ type: 'ready' });
