# For .github/workflows/. It reviews a pull request's stack file with no secret and no route to vCenter.
# It needs the roster in the repository. After each apply: drover output roster --json -s prod > rosters/prod.json
name: Plan
on: pull_request
permissions:
  contents: read
jobs:
  plan:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: npm ci
      - name: Take the roster from the base branch, so that the pull request can't choose it
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
        run: git show "$BASE:rosters/prod.json" > "$RUNNER_TEMP/roster.json"
      - name: Show the plan, and fail on high risk
        run: >
          npx --no-install drover plan -f Pulumi.prod.yaml --roster "$RUNNER_TEMP/roster.json"
          --markdown --fail-on high >> "$GITHUB_STEP_SUMMARY"
