// An Anthropic-style server's address is given with or without its version, and each client wants one of the two.
export const withoutVersion = (baseUrl: string): string => baseUrl.replace(/(\/v1)?\/*$/, '');

export const withVersion = (baseUrl: string): string => `${withoutVersion(baseUrl)}/v1`;
