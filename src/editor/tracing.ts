// Ties the OpenTelemetry spans to the editor's settings, secrets and notifications.
import { commands, window, workspace, type Disposable, type ExtensionContext } from 'vscode';
import { fixLabel, type Failure } from '../core/failure';
import type { SessionHost } from '../sessions/host';
import { Tracing } from '../sessions/otlp/tracing';
import type { Sessions } from '../sessions/sessions';
import { settings } from './settings';
import { plain } from './words';

async function tell({ message, fixes }: Pick<Failure, 'message' | 'fixes'>): Promise<void> {
  const secret = fixes?.find((fix) => fix.action === 'set-secret');
  if (!(await window.showWarningMessage(plain(message), secret ? fixLabel(secret) : 'Open Settings'))) return;
  if (secret) await commands.executeCommand('hitch.setSecret', secret.name);
  else await commands.executeCommand('workbench.action.openSettings', 'hitch.otlp');
}

export function startTracing(context: ExtensionContext, host: SessionHost, sessions: Sessions): Tracing {
  const { version } = context.extension.packageJSON as { version: string };
  const tracing = new Tracing(host, { settings: settings.otlp, version, tell: (problem) => void tell(problem) });
  const listeners: Disposable[] = [
    workspace.onDidChangeConfiguration((event) => event.affectsConfiguration('hitch.otlp') && tracing.configure()),
    context.secrets.onDidChange(() => tracing.configure()),
  ];
  context.subscriptions.push(...listeners);
  // Not a subscription: those are disposed before the turns that a closing window cuts off have ended.
  sessions.ended.on(({ session, result }) => tracing.record(session.id, result));
  return tracing;
}
