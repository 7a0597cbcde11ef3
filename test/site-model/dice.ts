/** Choices that follow from a seed alone. */
export class Dice {
  constructor(private state: number) {}

  /** The generator is mulberry32. */
  #next() {
    this.state = (this.state + 0x6d2b79f5) | 0;
    let bits = Math.imul(this.state ^ (this.state >>> 15), 1 | this.state);
    bits = (bits + Math.imul(bits ^ (bits >>> 7), 61 | bits)) ^ bits;
    return ((bits ^ (bits >>> 14)) >>> 0) / 2 ** 32;
  }

  chance(share: number) {
    return this.#next() < share;
  }

  pick<Item>(items: readonly Item[]) {
    return items[Math.floor(this.#next() * items.length)] as Item;
  }
}
