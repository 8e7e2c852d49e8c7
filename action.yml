name: Cairn check
description: Fail a change that makes the team's agent instructions or remembered facts untrue.
inputs:
  base:
    description: Report only what has become untrue since this commit. The default is a pull request's base.
    default: ${{ github.event.pull_request.base.sha }}
  url:
    description: A Cairn server. Without one, only the repository's rule files are checked.
    default: ""
  token:
    description: A token for that server.
    default: ""
  record:
    description: Whether to store the verdicts on the server. It applies to the default branch only.
    default: "false"
runs:
  using: composite
  steps:
    - uses: actions/setup-python@v5
      id: python
      with:
        python-version: "3.13"
        update-environment: false
    - name: Install Cairn
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      # From this action's own checkout: the package called cairn on PyPI is someone else's.
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/cairn"
        "$RUNNER_TEMP/cairn/bin/pip" install --quiet --require-hashes -r "$GITHUB_ACTION_PATH/requirements/runtime.txt"
        "$RUNNER_TEMP/cairn/bin/pip" install --quiet --no-deps "$GITHUB_ACTION_PATH"
    - name: Check
      shell: bash
      # Inputs travel in the environment, so that none is ever read as shell.
      env:
        BASE: ${{ inputs.base }}
        RECORD: ${{ inputs.record == 'true' && github.ref == format('refs/heads/{0}', github.event.repository.default_branch) }}
        CAIRN_URL: ${{ inputs.url }}
        CAIRN_TOKEN: ${{ inputs.token }}
      run: |
        options=(--format github)
        if [ -n "$BASE" ]; then options+=("--diff=$BASE"); fi
        if [ "$RECORD" = true ]; then
          git symbolic-ref refs/remotes/origin/HEAD "refs/remotes/origin/$GITHUB_REF_NAME"
          options+=(--record)
        fi
        "$RUNNER_TEMP/cairn/bin/cairn" check "${options[@]}"
