/** Preloaded into each server. A request gives its CPU time, memory growth and event-loop delay since the last one. */

import { createServer } from 'node:http'
import { monitorEventLoopDelay } from 'node:perf_hooks'
import { isMainThread } from 'node:worker_threads'

if (isMainThread) {
  const delay = monitorEventLoopDelay({ resolution: 1 })
  let cpu, startRss, peakRss, sampler

  const server = createServer((request, response) => {
    clearInterval(sampler)
    delay.disable()
    if (request.url === '/start') {
      cpu = process.cpuUsage()
      startRss = peakRss = process.memoryUsage.rss()
      sampler = setInterval(() => (peakRss = Math.max(peakRss, process.memoryUsage.rss())), 20).unref()
      delay.reset()
      delay.enable()
      return response.end('{}')
    }
    const { user, system } = process.cpuUsage(cpu)
    const [growth, rss] = [peakRss - startRss, peakRss].map((bytes) => bytes / 2 ** 20)
    response.end(
      JSON.stringify({
        cpu: (user + system) / 1e6,
        growth,
        rss,
        p99: delay.percentile(99) / 1e6,
        max: delay.max / 1e6,
      }),
    )
  })
  server.listen(0, '127.0.0.1', () => console.log(`probe: http://127.0.0.1:${server.address().port}`)).unref()
}
