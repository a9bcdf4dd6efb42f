// The README as the extension's page, in VS Code and on the Marketplace.

const FOR_A_CHECKOUT = /<!-- checkout -->[^]*?<!-- end of checkout -->\n*/g;
/** With its caption, if a line in italics follows. */
const RELATIVE_PICTURE = /^!\[[^\]]*\]\((?!https:)[^)]*\)\n*(_.*_\n+)?/gm;
const RELATIVE_LINK = /\[([^\]]*)\]\((?!https?:|#)[^)]*\)/g;

/**
 * That page loads pictures only over HTTPS, and cannot open the package's files. So unless the repository is `online`,
 * its pictures are left out and its links become text.
 */
export function extensionPage(readme, { online }) {
  const page = readme.replace(FOR_A_CHECKOUT, '');
  if (online) return page;
  return page
    .replace(/^## Manual\n[^]*?(?=^## )/m, '## Manual\n\nThe manual is the `docs` folder of the source.\n\n')
    .replace(RELATIVE_PICTURE, '')
    .replace(RELATIVE_LINK, '$1');
}
