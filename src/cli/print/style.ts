import { styleText } from "node:util";

type Style = "red" | "yellow" | "green" | "bold" | "dim";

export function isTerminal(stream: NodeJS.WriteStream): boolean {
  return Boolean(stream.isTTY) && process.env.TERM !== "dumb";
}

/** Colours only a terminal, and not even that under NO_COLOR. */
export function paint(style: Style | undefined, text: string, stream: NodeJS.WriteStream): string {
  if (!style || !isTerminal(stream) || process.env.NO_COLOR) return text;
  return styleText(style, text, { validateStream: false });
}

export function printJson(value: unknown): void {
  console.log(JSON.stringify(value, null, 2));
}
