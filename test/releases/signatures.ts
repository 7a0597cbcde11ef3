// Reads the built declarations, and prints as much of them as the manual shows.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import ts from "typescript";
import { CHECKOUT } from "../../src/lab/shell.js";

const DIST = join(CHECKOUT, "dist");
const files = readdirSync(DIST, { recursive: true, encoding: "utf8" }).filter((file) =>
  file.endsWith(".d.ts"),
);
// Other packages' types are only named, so they are not loaded.
const options = { module: ts.ModuleKind.NodeNext, noResolve: true, noLib: true, types: [] };
const program = ts.createProgram(
  files.map((file) => join(DIST, file)),
  options,
);
const checker = program.getTypeChecker();
const printer = ts.createPrinter({ removeComments: true });

/** Signatures name these, but the manual promises nothing of what is in them. */
const INTERNAL = ["Built", "Spec"];

function declarationsOf(symbol: ts.Symbol | undefined): ts.Declaration[] {
  const isAlias = symbol && symbol.flags & ts.SymbolFlags.Alias;
  return (isAlias ? checker.getAliasedSymbol(symbol) : symbol)?.declarations ?? [];
}

export function exportsOf(file: string): Map<string, ts.Declaration[]> {
  const module = checker.getSymbolAtLocation(program.getSourceFile(join(DIST, file)));
  return new Map(checker.getExportsOfModule(module).map((symbol) => [symbol.name, declarationsOf(symbol)]));
}

function textOf(node: ts.Node): string {
  return printer
    .printNode(ts.EmitHint.Unspecified, node, node.getSourceFile())
    .replace(/\s+/g, " ")
    .replace(/^export (declare )?|import\("[^"]*"\)\.|;$/g, "");
}

/** The types of this package that a piece of a signature names. */
function typesIn(node: ts.Node): ts.Declaration[] {
  const name = ts.isTypeReferenceNode(node)
    ? node.typeName
    : ts.isImportTypeNode(node)
      ? node.qualifier
      : ts.isExpressionWithTypeArguments(node) && node.expression;
  const found = name ? [...declarationsOf(checker.getSymbolAtLocation(name))] : [];
  node.forEachChild((child) => void found.push(...typesIn(child)));
  return found.filter(
    (each) => (hasMembers(each) || ts.isTypeAliasDeclaration(each)) && !INTERNAL.includes(each.name.text),
  );
}

function hasMembers(node: ts.Node): node is ts.InterfaceDeclaration | ts.ClassDeclaration {
  return ts.isInterfaceDeclaration(node) || ts.isClassDeclaration(node);
}

export interface Manual {
  /** Whether it shows a member of this name. */
  shows(name: string): boolean;
  /** Whether it shows `new` with this class. */
  constructs(name: string): boolean;
}

function isShown(member: ts.ClassElement | ts.TypeElement, owner: string, manual: Manual): boolean {
  if (ts.getCombinedModifierFlags(member) & ts.ModifierFlags.NonPublicAccessibilityModifier) return false;
  return ts.isConstructorDeclaration(member)
    ? manual.constructs(owner)
    : manual.shows(member.name?.getText() ?? "");
}

/** Sorted lines for these declarations and for the types that they lead to, each with the members that are shown. */
export function signaturesOf(roots: Map<string, ts.Declaration[]>, manual: Manual): string[] {
  const exportedAs = new Map([...roots].flatMap(([name, all]) => all.map((each) => [each, name] as const)));
  const reached = new Set(exportedAs.keys());
  const lines: string[] = [];
  for (const declaration of reached) {
    let parts: readonly ts.Node[] = [declaration];
    if (hasMembers(declaration)) {
      const { heritageClauses = [], members } = declaration;
      const name = exportedAs.get(declaration) ?? declaration.name.text;
      const owner = `${ts.isClassDeclaration(declaration) ? "class" : "interface"} ${name}`;
      const shown = [...members].filter((member) => isShown(member, name, manual));
      parts = [...heritageClauses, ...shown];
      lines.push(...(parts.length > 0 ? parts.map((part) => `${owner}: ${textOf(part).trim()}`) : [owner]));
    } else lines.push(`${ts.isVariableDeclaration(declaration) ? "const " : ""}${textOf(declaration)}`);
    for (const type of parts.flatMap(typesIn)) reached.add(type);
  }
  return lines.sort();
}
