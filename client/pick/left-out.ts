/** What a folder leaves behind unless the user asks for it: bulk, litter and secrets. */

const FOLDERS = new Set([
  '.git',
  'node_modules',
  '.ssh',
  '.gnupg',
  '__macosx',
  '.trashes',
  '.spotlight-v100',
  '.fseventsd',
  '$recycle.bin',
])
const LITTER = /^(\.ds_store|thumbs\.db|ehthumbs\.db|desktop\.ini|\._.+)$/
const ENV = /^(\.env([._~-].*)?|\.envrc|.+\.env)$/
const ENV_TEMPLATE = /(^|[._-])(example|sample|template|dist)(\.|$)/
const KEY = /^id_(rsa|dsa|ecdsa|ed25519)(?!.*\.pub$)([._-]|$)|\.(p8|p12|pfx|ppk|jks|keystore)$/
/** These also name public certificates and Keynote slides. */
const LIKELY_KEY = /\.(pem|key)$/
/** No extension, or one that a key is often saved under. */
const POSSIBLE_KEY = /^\.?[^.]+$|\.(asc|bak|old|orig|priv)$/
const MAX_KEY_BYTES = 65_536

/** By name alone, for a file or a folder: a worktree's `.git` is a file. */
export function isLeftOut(name: string): boolean {
  const lower = name.toLowerCase()
  return FOLDERS.has(lower) || LITTER.test(lower) || KEY.test(lower) || (ENV.test(lower) && !ENV_TEMPLATE.test(lower))
}

/** By content, for the names that leave it open. */
export async function isPrivateKey(file: File): Promise<boolean> {
  const name = file.name.toLowerCase()
  const isLikely = LIKELY_KEY.test(name)
  if (!isLikely && !(POSSIBLE_KEY.test(name) && file.size <= MAX_KEY_BYTES)) return false
  // One that cannot be read fails later, with its cause.
  const text = await file
    .slice(0, MAX_KEY_BYTES)
    .text()
    .catch(() => '-----BEGIN')
  if (/^-----BEGIN [A-Z0-9 ]*PRIVATE KEY/m.test(text)) return true
  return isLikely && !text.includes('-----BEGIN') && !text.startsWith('PK')
}
