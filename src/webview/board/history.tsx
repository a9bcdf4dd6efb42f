// How each profile has done in this workspace, and the way to its other races.
import type { BoardState } from '../../core/board';
import type { Tally } from '../../core/standings';
import { describeCost, describeTokens } from '../../core/usage';
import { Link } from '../controls';
import { describeDuration } from '../text';
import { post } from './host';

const known = (value: number | undefined, words: (value: number) => string) =>
  value === undefined ? <span class="quiet">unknown</span> : words(value);

const COLUMNS = {
  Entries: ({ entries }: Tally) => entries,
  Wins: ({ wins }: Tally) => wins,
  Verified: ({ verified, checked }: Tally) => (checked > 0 ? `${verified} of ${checked}` : '–'),
  Applied: ({ applied }: Tally) => applied,
  Time: ({ durationMs }: Tally) => known(durationMs, describeDuration),
  Tokens: ({ tokens }: Tally) => known(tokens, (count) => describeTokens(Math.round(count))),
  Cost: ({ costUsd }: Tally) => known(costUsd, describeCost),
};

export function History({ tallies, races, race }: BoardState) {
  const others = races.filter(({ id }) => id !== race?.id);
  return (
    <>
      {tallies.length > 0 && (
        <section>
          <h2 id="tallies">Profiles in this workspace</h2>
          <div class="scrolls" tabIndex={0} role="group" aria-labelledby="tallies">
            <table aria-labelledby="tallies">
              <thead>
                <tr>
                  {['Profile', ...Object.keys(COLUMNS)].map((name) => (
                    <th scope="col">{name}</th>
                  ))}
                </tr>
              </thead>
              <tbody>
                {tallies.map((tally) => (
                  <tr key={tally.profile}>
                    <th scope="row">{tally.profile}</th>
                    {Object.values(COLUMNS).map((cell) => (
                      <td>{cell(tally)}</td>
                    ))}
                  </tr>
                ))}
              </tbody>
            </table>
          </div>
          <p class="hint">Time, tokens and cost are the medians of the entries that finished.</p>
        </section>
      )}
      {others.length > 0 && (
        <section>
          <h2>{race ? 'Other races' : 'Earlier races'}</h2>
          <ul class="races">
            {others.map(({ id, title, outcome }) => (
              <li key={id}>
                <Link onClick={() => post({ type: 'show', id })}>{title}</Link> <span class="quiet">{outcome}</span>
              </li>
            ))}
          </ul>
        </section>
      )}
    </>
  );
}
