/** camelCase, snake_case, kebab-case and any letter case fold to the same text. */
export function fold(name: string): string {
  return name.toLowerCase().replace(/[-_\s]/g, "");
}
