// The Harnesses view: each agent CLI, and under it each account with its models and profiles.
import { sep } from 'node:path';
import {
  EventEmitter,
  ThemeColor,
  ThemeIcon,
  TreeItemCollapsibleState,
  window,
  workspace,
  type Command,
  type TreeDataProvider,
  type TreeItem,
} from 'vscode';
import type { Failure } from '../../core/failure';
import { MODE_TEXT } from '../../core/mode';
import { plural } from '../../core/plural';
import type { Profile } from '../../core/profile';
import { HARNESSES, harnessById, type Report } from '../../harnesses';
import type { Harness, Login } from '../../harnesses/harness';
import { userHome } from '../../runtime/environment';
import { accountsOf, type Account } from '../../sessions/accounts';
import { couldUseExistingSetup, couldUsePrivateHome, type ProfileChoice } from '../../sessions/profiles';
import type { Hitch } from '../hitch';
import type { HarnessStatus, Known } from './status';

/** What a command is about, when it comes from a row or a button and need not ask. */
export interface Subject {
  harness?: string;
  profiles?: string[];
}

interface Row extends Subject {
  id: string;
  label: string;
  facts?: (string | false | undefined)[];
  /** By default the label and the facts. */
  tooltip?: string;
  icon?: ThemeIcon;
  /** The manifest shows a button for each. */
  actions?: ('install' | 'update' | 'signIn' | 'existing' | 'private' | false | undefined)[];
  command?: Command;
  children?: () => Row[];
  open?: boolean;
}

const icon = (name: string, color?: string) => new ThemeIcon(name, color ? new ThemeColor(color) : undefined);
const run = (name: string, argument?: unknown): Command => ({
  command: `hitch.${name}`,
  title: '',
  arguments: [argument],
});

const BUSY = icon('loading~spin');
const GOOD = icon('pass', 'testing.iconPassed');
const WARNING = icon('warning', 'list.warningForeground');
const ERROR = icon('error', 'list.errorForeground');

const STATES = { 'signed-in': 'signed in', 'signed-out': 'signed out', unknown: 'sign-in unknown' };
const PAYERS = { subscription: 'subscription', key: 'API key' };

const homeActions = (profiles: Profile[]): NonNullable<Row['actions']> => [
  profiles.some(couldUseExistingSetup) && 'existing',
  profiles.some(couldUsePrivateHome) && 'private',
];

function brokenRow(name: string, { message, fixes: [fix] = [] }: Failure): Row {
  return {
    id: `profile ${name}`,
    label: name,
    facts: [message.replace(`Profile "${name}": `, '')],
    tooltip: message,
    icon: ERROR,
    command: fix?.action === 'set-secret' ? run('setSecret', fix.name) : run('editProfiles'),
  };
}

function profileRow(profile: Profile): Row {
  const { name, harness, model, effort, mode } = profile;
  const facts = [model, effort, `${MODE_TEXT[mode].label} mode`];
  return {
    id: `profile ${name}`,
    label: name,
    facts: ['profile', ...facts],
    tooltip: [`A profile for ${harnessById(harness)?.name}`, ...facts].filter(Boolean).join('\n'),
    icon: icon('settings'),
    harness,
    profiles: [name],
    actions: homeActions([profile]),
  };
}

function loginLook({ state, payer, detail }: Login): Pick<Row, 'facts' | 'icon'> {
  const icons = { 'signed-in': GOOD, 'signed-out': WARNING, unknown: icon('account') };
  return { facts: [STATES[state], payer && PAYERS[payer], detail], icon: icons[state] };
}

function accountLook(
  { profiles: [{ provider }] }: Account,
  known?: Known<Report>,
): Pick<Row, 'facts' | 'icon' | 'tooltip'> {
  if (known?.failure) return { facts: [known.failure.message], tooltip: known.failure.message, icon: ERROR };
  if (provider?.baseUrl) return { facts: [provider.apiKey ? PAYERS.key : 'no key'], icon: icon('server') };
  if (provider) return { icon: icon('key') };
  return known?.value ? loginLook(known.value.login) : { facts: ['checking…'], icon: BUSY };
}

function modelRows(id: string, { value, failure }: Known<Report>): Row[] {
  if (failure) return [{ id: `${id} none`, label: failure.message, icon: ERROR, command: run('showLog') }];
  if (!value) return [{ id: `${id} none`, label: 'Asking…', icon: BUSY }];
  return value.models.map(({ id: model, label, detail, efforts }, index) => ({
    id: `${id} ${index}`,
    label,
    facts: [model !== label && model],
    tooltip: [model, detail, efforts?.length && `Effort: ${efforts.join(', ')}`].filter(Boolean).join('\n'),
  }));
}

export class HarnessesTree implements TreeDataProvider<Row> {
  private readonly changes = new EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.changes.event;

  constructor(
    private readonly hitch: Hitch,
    private readonly status: HarnessStatus,
  ) {
    hitch.front.tree('hitch.harnesses', this);
    const update = () => this.changes.fire(undefined);
    hitch.own(
      status.changed.on(update),
      workspace.onDidGrantWorkspaceTrust(update),
      workspace.onDidChangeConfiguration((event) => event.affectsConfiguration('hitch.profiles') && update()),
      window.onDidChangeWindowState(({ focused }) => focused && status.retryMissing()),
    );
  }

  async getChildren(row?: Row): Promise<Row[]> {
    if (!workspace.isTrusted) return [];
    if (row) return row.children?.() ?? [];
    const own = await this.hitch.host.profiles.checked([]);
    const shown = HARNESSES.filter(({ id, program }) => program ?? own.some(({ harness }) => harness === id));
    return [
      ...shown.map((harness) => this.harnessRow(harness, own)),
      ...own.flatMap(({ name, harness, problem }) => (problem && !harness ? brokenRow(name, problem) : [])),
    ];
  }

  getTreeItem(row: Row): TreeItem {
    const { None, Collapsed, Expanded } = TreeItemCollapsibleState;
    const facts = row.facts?.filter(Boolean) ?? [];
    return {
      id: row.id,
      label: row.label,
      description: facts.join(' · '),
      tooltip: row.tooltip ?? [row.label, ...facts].join('\n'),
      accessibilityInformation: { label: [row.label, ...facts].join(', ') },
      iconPath: row.icon,
      contextValue: row.actions?.filter(Boolean).join(' '),
      command: row.command,
      collapsibleState: row.children ? (row.open ? Expanded : Collapsed) : None,
    };
  }

  private harnessRow(harness: Harness, own: ProfileChoice[]): Row {
    const { id, name, program } = harness;
    const known = program && this.status.copy(harness);
    const { value: copy, failure } = known ?? {};
    const isBuiltIn = copy && !own.some((choice) => choice.name === id);
    const choices = [...own, ...(isBuiltIn ? [this.hitch.host.profiles.choice(id)] : [])].filter(
      (choice) => choice.harness === id,
    );
    const wrong = choices.filter(({ problem }) => problem).length;
    const children = () => [
      ...(copy ? [this.pathRow(id, copy.command[0])] : []),
      ...accountsOf(choices).map((account) => this.accountRow(account)),
      ...choices.flatMap((choice) => (choice.problem ? brokenRow(choice.name, choice.problem) : [])),
    ];
    const row: Row = { id, harness: id, label: name };
    // While it is looked for, the row must not lose its twistie, or it would close.
    if (!failure || choices.length > 0) row.children = children;
    if (failure) {
      const missing = failure.kind === 'not-installed';
      return {
        ...row,
        facts: [
          missing ? 'not installed' : failure.message.replace(`${name} `, '').replace(/ ?at .*? (?=is too|needs)/, ' '),
        ],
        tooltip: failure.message,
        icon: missing ? icon('circle-large', 'disabledForeground') : WARNING,
        actions: ['install'],
        command: row.children ? undefined : run('installHarness', { harness: id }),
      };
    }
    const facts = [copy?.version, wrong > 0 && `${plural(wrong, 'profile')} to correct`];
    return {
      ...row,
      facts,
      icon: known && !copy ? BUSY : wrong > 0 ? WARNING : icon('terminal'),
      actions: [copy && 'update'],
    };
  }

  private pathRow(harness: string, file: string): Row {
    const home = userHome(this.hitch.host.harnesses.env);
    const label = file.startsWith(home + sep) ? `~${file.slice(home.length)}` : file;
    return { id: `path ${harness}`, label, tooltip: file, icon: icon('file-binary') };
  }

  private accountRow(account: Account): Row {
    const { harness, label, profiles, canSignIn } = account;
    const id = `account ${harness} ${label}`;
    const subject = { harness, profiles: profiles.map(({ name }) => name) };
    // The profile says who pays for a provider, so its CLI starts only if the models are wanted.
    const known = profiles[0].provider ? this.status.reportSoFar(account) : this.status.report(account);
    const models: Row = {
      id: `${id} models`,
      label: 'Models',
      facts: [known?.value && String(known.value.models.length)],
      icon: icon('list-unordered'),
      children: () => modelRows(`${id} models`, this.status.report(account)),
    };
    const way = (name: string, text: string, codicon: string): Row => {
      return {
        id: `${id} ${name}`,
        label: text,
        icon: icon(codicon, 'textLink.foreground'),
        command: run(name, subject),
      };
    };
    const waysIn = [
      ...(canSignIn ? [way('signIn', 'Sign In', 'sign-in')] : []),
      ...(profiles.some(couldUseExistingSetup) ? [way('useExistingSetup', 'Use My Existing Setup', 'home')] : []),
    ];
    return {
      id,
      label,
      ...subject,
      ...accountLook(account, known),
      actions: [canSignIn && 'signIn', ...homeActions(profiles)],
      open: true,
      children: () => [
        ...(known?.value?.login.state === 'signed-out' ? waysIn : []),
        ...profiles.map(profileRow),
        ...(known?.value?.models.length === 0 ? [] : [models]),
      ],
    };
  }
}
