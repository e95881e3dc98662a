blastradius:
  image: python:3.13
  stage: <<stage>>
  needs: []
  # Run this only in pipelines that hold your tests. One that held it alone could pass in place of theirs.
<% if conditions %>
  rules:
<% for condition in conditions %>
    - if: <<condition>>
<% endfor %>
<% endif %>
  variables:
    GIT_DEPTH: "0"
    BLASTRADIUS_CACHE_DIR: $CI_PROJECT_DIR/.blastradius-cache
    BLASTRADIUS_PROJECT: <<project or ".">>
    # Set this to "true" to check dependency bumps against the wheels of both releases.
    BLASTRADIUS_FETCH: "false"
  cache:
    key: blastradius
    paths: [.blastradius-cache]
    when: always
  before_script:
    - |
      source=$(mktemp -d)
      git clone --quiet --bare --filter=blob:none "<<source.url>>" "$source"
      git --git-dir "$source" show "<<source.ref>>:requirements.lock" > "$source/requirements.lock"
      pip install --quiet --constraint "$source/requirements.lock" "<<source.requirement>>"
  script:
    - |
      # Moves the base up to the target's latest commit, unless that has merged the head already.
      follow() {
        git fetch --quiet --no-tags "$1" "+refs/heads/$2:refs/remotes/target/$2" || return
        if [ -z "$base" ] || ! git merge-base --is-ancestor "$head" "target/$2"; then
          base=target/$2
        fi
      }
      base=$CI_MERGE_REQUEST_TARGET_BRANCH_SHA head=${CI_MERGE_REQUEST_SOURCE_BRANCH_SHA:-HEAD}
      request=$CI_MERGE_REQUEST_IID
      if [ -n "$request" ] && [ -z "$base" ]; then
        base=$CI_MERGE_REQUEST_DIFF_BASE_SHA remote=origin
        if [ "$CI_MERGE_REQUEST_PROJECT_ID" != "$CI_PROJECT_ID" ]; then remote=$CI_MERGE_REQUEST_PROJECT_URL.git; fi
        GIT_TERMINAL_PROMPT=0 follow "$remote" "$CI_MERGE_REQUEST_TARGET_BRANCH_NAME" ||
          echo "The target could not be fetched. What reached it since the branch left it is not checked."
      elif [ -n "$CI_COMMIT_BRANCH" ] && [ "$CI_COMMIT_BRANCH" != "$CI_DEFAULT_BRANCH" ]; then
        follow origin "$CI_DEFAULT_BRANCH"
        case "$CI_OPEN_MERGE_REQUESTS" in
          "$CI_PROJECT_PATH!"*) request=${CI_OPEN_MERGE_REQUESTS%%,*}; request=${request##*!} ;;
        esac
        # A release branch is not on its way into the default branch, so their merge says nothing.
        if [ "$CI_COMMIT_REF_PROTECTED" = true ] && [ -z "$request" ]; then base=$(git merge-base "$base" HEAD); fi
      fi
      if [ -z "$base" ]; then
        # A merge request shows Code Quality only if the target branch has a report to compare with.
        echo '[]' > blastradius-quality.json
        blastradius cache warm --repo "$BLASTRADIUS_PROJECT" --rev HEAD
      else
        set -- "$base...$head" --merge --repo "$BLASTRADIUS_PROJECT" --trust base
        if [ "$BLASTRADIUS_FETCH" = true ]; then set -- "$@" --fetch; fi
        # If this fails, so does the next command, after it has said so in the comment.
        blastradius analyze "$@" --fail-on never --format gitlab --output blastradius-quality.json || true
        if [ -n "$GITLAB_TOKEN" ] && [ -n "$request" ]; then
          blastradius comment "$@" --pr "$request"
        else
          blastradius comment "$@" --no-post
        fi
      fi
  artifacts:
    when: always
    reports:
      codequality: blastradius-quality.json
