import { Uri, type Webview } from 'vscode';

/** Puts one of the bundles of `dist/webview` into a webview, which may load nothing else. */
export function loadPage(webview: Webview, extension: Uri, bundle: 'chat' | 'board', title: string): void {
  const dist = Uri.joinPath(extension, 'dist', 'webview');
  const asset = (name: string) => webview.asWebviewUri(Uri.joinPath(dist, name)).toString();
  const sources = ['script-src', 'style-src', 'font-src'].map((directive) => `${directive} ${webview.cspSource}`);
  webview.options = { enableScripts: true, localResourceRoots: [dist] };
  webview.html = `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="default-src 'none'; ${sources.join('; ')}">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>${title}</title>
    <link rel="stylesheet" href="${asset(`${bundle}.css`)}">
  </head>
  <body>
    <div id="root"></div>
    <script type="module" src="${asset(`${bundle}.js`)}"></script>
  </body>
</html>`;
}
