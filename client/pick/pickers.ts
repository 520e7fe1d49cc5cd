interface Inputs {
  files(): void
  /** `replaces` is the card whose left-out files are to be added. */
  folder(replaces?: number): void
}

/** Lets a card open the browser's pickers, whose inputs belong to the attach button. */
export class Pickers {
  private inputs: Inputs | undefined

  provide(inputs: Inputs) {
    this.inputs = inputs
  }

  files = () => this.inputs?.files()
  folder = (replaces?: number) => this.inputs?.folder(replaces)
}
