#!/usr/bin/env bash
# Runs `digline recordings renew`. A later step fails the job, after the recordings are saved.
set -euo pipefail

case $GITHUB_EVENT_NAME in
  push | schedule | workflow_dispatch) ;;
  *)
    echo "::error title=digline::pull requests trust what renew records, so it runs only on push, schedule or workflow_dispatch"
    exit 64
    ;;
esac

code=0
mkdir -p "$RUNNER_TEMP/digline-recordings"
digline recordings renew --base-recordings "$RUNNER_TEMP/digline-recordings" || code=$?
echo "exit-code=$code" >>"$GITHUB_OUTPUT"
