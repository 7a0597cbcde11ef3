/** A file for a node. Its path is drover's own and holds no white space. */
export interface NodeFile {
  path: string;
  content: string;
}

export function lines(...items: (string | false | undefined)[]): string {
  return `${items.filter((item) => typeof item === "string").join("\n")}\n`;
}
