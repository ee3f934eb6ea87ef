name: Newest CLIs

# A failure here means that a CLI has changed its screen, its log or its flags. See docs/clis.md.
on:
  schedule:
    - cron: "17 4 * * 1"
  workflow_dispatch:
    inputs:
      clis:
        description: latest, or versions such as claude@2.1.358 grok@latest
        default: latest

permissions:
  contents: read

jobs:
  live:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - name: Install Herdr
        run: |
          /home/linuxbrew/.linuxbrew/bin/brew install herdr
          echo /home/linuxbrew/.linuxbrew/opt/herdr/bin >> "$GITHUB_PATH"
      - name: Allow the network namespace that isolates the CLIs
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: make test-live CLIS="$WANTED"
        env:
          WANTED: ${{ inputs.clis || 'latest' }}
