export const isUrl = (text: string): boolean => /^\s*[a-z][a-z\d+.-]+:\/\//i.test(text)

/** A path or URL as messages may show it: without a user, a password, a query or a fragment. */
export function withoutSecrets(location: string): string {
  // An S3 key may hold any character.
  if (!isUrl(location) || /^\s*s3:\/\/[\w.-]+(\/|$)/i.test(location)) return location
  // There is no telling where the password ends.
  if (/^\s*s3:/i.test(location) || !URL.canParse(location)) return 'an invalid URL'
  const { protocol, host, pathname } = new URL(location)
  return `${protocol}//${host}${pathname}`
}
