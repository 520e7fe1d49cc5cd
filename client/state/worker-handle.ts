/** Starts the upload Worker when it is first needed. It lives as long as the plugin, whatever session is shown. */

import type { Command, Progress } from '../protocol.js'

/** The bundled `client/worker/`, put here by the build. */
declare const WORKER_SOURCE: string

export class WorkerHandle {
  private worker: Worker | undefined
  private url: string | undefined

  constructor(
    private readonly base: string,
    private readonly onProgress: (updates: Progress[]) => void,
    private readonly onCrash: (message: string) => void,
  ) {}

  post(command: Command) {
    try {
      ;(this.worker ??= this.start()).postMessage(command)
    } catch (error) {
      this.crashed(String(error))
    }
  }

  stop() {
    this.worker?.terminate()
    if (this.url) URL.revokeObjectURL(this.url)
    this.worker = this.url = undefined
  }

  private start(): Worker {
    this.url = URL.createObjectURL(new Blob([WORKER_SOURCE], { type: 'text/javascript' }))
    const worker = new Worker(this.url, { name: 'dsh-web-file-uploader' })
    worker.addEventListener('message', (event: MessageEvent<Progress[]>) => this.onProgress(event.data))
    worker.addEventListener('error', (event) => {
      event.preventDefault()
      this.crashed(event.message ?? 'the Worker did not start')
    })
    worker.postMessage({ type: 'start', base: this.base } satisfies Command)
    return worker
  }

  private crashed(message: string) {
    this.stop()
    this.onCrash(message)
  }
}
