/** Each folder of src/, and the others that it may import. Data flows one way: config and state, plan, components. */
const LAYERS = {
  model: [],
  files: ["model"],
  render: ["model"],
  plan: ["model", "render"],
  state: ["model", "plan"],
  config: ["model", "files", "render", "plan", "state"],
  clients: ["model", "files"],
  registration: ["model", "files", "plan", "render", "clients"],
  health: ["model", "state", "clients", "registration"],
  components: ["model", "files", "config", "state", "plan", "render", "clients", "registration", "health"],
  operations: [
    "model",
    "files",
    "config",
    "state",
    "plan",
    "render",
    "clients",
    "registration",
    "health",
    "components",
  ],
};

const rule = (name, from, to) => ({ name, severity: "error", from, to });

module.exports = {
  forbidden: [
    ...Object.entries(LAYERS).map(([layer, allowed]) =>
      rule(
        `${layer}-imports`,
        { path: `^src/${layer}/` },
        { path: "^src/", pathNot: `^src/(${[layer, ...allowed].join("|")})/` },
      ),
    ),
    rule("only-the-cli-imports-the-lab", { pathNot: "^src/(cli|lab)/" }, { path: "^src/lab/" }),
    rule(
      "no-pulumi",
      { path: "^src/(model|config|state|plan|render|clients|registration|health)/" },
      { path: "@pulumi/" },
    ),
    rule(
      "no-io",
      { path: "^src/(model|state|plan|render)/" },
      { path: "^(node:)?(fs|net|tls|dns|os|process|child_process|https?)(/|$)|/(execa|node-vault)/" },
    ),
    rule("no-cycles", {}, { circular: true, viaOnly: { dependencyTypesNot: ["type-only"] } }),
    rule("no-dev-dependencies", {}, { dependencyTypes: ["npm-dev"], dependencyTypesNot: ["type-only"] }),
  ],
  options: {
    doNotFollow: { path: "node_modules" },
    tsPreCompilationDeps: true,
    enhancedResolveOptions: { exportsFields: ["exports"], conditionNames: ["import", "node", "default"] },
  },
};
