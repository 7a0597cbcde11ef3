/** Each folder of src/, and the others that it may import. Data flows one way: config, plan, render, components. */
const LAYERS = {
  model: [],
  plan: ["model"],
  config: ["model", "plan"],
  render: ["model", "plan"],
  clients: ["model"],
  registration: ["model", "plan", "render", "clients"],
  components: ["model", "config", "plan", "render", "clients", "registration"],
  operations: ["model", "config", "plan", "render", "clients", "registration", "components"],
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
      { path: "^src/(model|config|plan|render|clients|registration)/" },
      { path: "@pulumi/" },
    ),
    rule(
      "no-io",
      { path: "^src/(model|plan|render)/" },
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
