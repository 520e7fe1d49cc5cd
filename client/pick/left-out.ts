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
const ENV = /^(\.env(\..+)?|\.envrc|.+\.env)$/
const ENV_TEMPLATE = /(^|\.)(example|sample|template|dist)(\.|$)/
const KEY = /^id_(rsa|dsa|ecdsa|ed25519)(_[\w-]+)?$|\.(p8|p12|pfx|ppk|jks|keystore)$/
/** These also name public certificates and Keynote slides. */
const MAYBE_KEY = /\.(pem|key)$/

/** By name alone, for a file or a folder: a worktree's `.git` is a file. */
export function isLeftOut(name: string): boolean {
  const lower = name.toLowerCase()
  return FOLDERS.has(lower) || LITTER.test(lower) || KEY.test(lower) || (ENV.test(lower) && !ENV_TEMPLATE.test(lower))
}

export const mayBeKey = (name: string) => MAYBE_KEY.test(name.toLowerCase())

export async function isPrivateKey(file: File): Promise<boolean> {
  // One that cannot be read fails later, with its cause.
  const start = await file
    .slice(0, 65_536)
    .text()
    .catch(() => '-----BEGIN')
  return start.includes('PRIVATE KEY') || !(start.includes('-----BEGIN') || start.startsWith('PK'))
}
