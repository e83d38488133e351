# Publishes every package to JSR and npm when a tag such as v0.1.0 is pushed.
# .github/PUBLISHING.md says what the registries need first.
name: Publish

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  ci:
    uses: ./.github/workflows/ci.yml

  publish:
    needs: ci
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - run: npm install --global npm@11.19.1
      - name: Check that the tag is the version
        run: test "$GITHUB_REF_NAME" = "v$(node -p 'require("./package.json").version')"
      - run: npm run setup && npm run build
      # It refuses a checkout with changes, so it comes before the step that edits the manifests.
      - run: node_modules/.bin/deno publish
      - name: Publish to npm, dependencies first
        run: node .github/scripts/publish-npm.ts --provenance
