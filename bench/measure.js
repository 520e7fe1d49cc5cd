/** Timing in turns, and the report. */

import { execFile, execFileSync } from 'node:child_process'
import { setTimeout as sleep } from 'node:timers/promises'
import { promisify } from 'node:util'

export const GiB = 2 ** 30
export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1]
export const speed = (bytes, { seconds }) => `${Math.round(bytes / seconds / 1e6)} MB/s`

/** Runs `work` and gives its seconds with the server's figures. `work` may give its own seconds. */
export async function measure(server, work) {
  const probe = await server.probe()
  // No run pays for what an earlier one left to write.
  execFileSync('sync')
  await sleep(300)
  await fetch(`${probe}/start`)
  const began = performance.now()
  const seconds = (await work()) ?? (performance.now() - began) / 1000
  return { seconds, ...(await (await fetch(probe)).json()) }
}

/** Each contender once per round. Gives the median of each figure, and under `worst` its maximum. */
export async function inTurns(rounds, contenders) {
  const runs = Object.fromEntries(Object.keys(contenders).map((name) => [name, []]))
  for (let round = 0; round < rounds; round++) {
    for (const [name, run] of Object.entries(contenders)) runs[name].push(await run())
  }
  const reduce = (list, pick) =>
    Object.fromEntries(Object.keys(list[0]).map((key) => [key, pick(list.map((run) => run[key]))]))
  const summary = (list) => ({ ...reduce(list, median), worst: reduce(list, (values) => Math.max(...values)) })
  return Object.fromEntries(Object.entries(runs).map(([name, list]) => [name, summary(list)]))
}

export async function curl(url, file) {
  const { stdout } = await promisify(execFile)('curl', [
    '-sS',
    '--noproxy',
    '*',
    '-X',
    'POST',
    '-H',
    'Expect:',
    '-T',
    file,
    url,
  ])
  if (!JSON.parse(stdout).ok) throw new Error(stdout)
}

export const show = (label, ...figures) => console.log(`  ${label.padEnd(40)}${figures.join(', ')}`)

export const load = ({ cpu, worst }) =>
  `${cpu.toFixed(2)} CPU s, memory +${worst.growth.toFixed(0)} MiB, event-loop p99 ${worst.p99.toFixed(1)} ms`

/** `target` is `['>=', 2.5]` or `['<=', 10]`. A miss fails the run. */
export function check(label, value, [relation, bound], unit = '×') {
  const met = relation === '>=' ? value >= bound : value <= bound
  if (!met) process.exitCode = 1
  console.log(
    `  ${met ? 'met   ' : 'MISSED'} ${label}: ${value.toFixed(2)}${unit} (target ${relation} ${bound}${unit})`,
  )
}

export const checkLoop = ({ worst }) => check('event-loop delay, p99', worst.p99, ['<=', 10], ' ms')
