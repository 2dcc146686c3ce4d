# .github/workflows/performance.yml, on a runner or in a container that has habakkuk.
name: Performance
on: pull_request
jobs:
  habakkuk:
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2 # a pull request is checked out as a merge, whose first parent is its base
      - run: habakkuk check src --against HEAD^ --machine zen3 --format github -o habakkuk.md
      - if: always()
        run: cat habakkuk.md >> "$GITHUB_STEP_SUMMARY"
