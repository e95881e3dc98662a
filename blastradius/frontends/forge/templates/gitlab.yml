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
    PROJECT: <<project or ".">>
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
      range= request=$CI_MERGE_REQUEST_IID
      if [ -n "$request" ]; then
        range="$CI_MERGE_REQUEST_DIFF_BASE_SHA..${CI_MERGE_REQUEST_SOURCE_BRANCH_SHA:-HEAD}"
      elif [ -n "$CI_COMMIT_BRANCH" ] && [ "$CI_COMMIT_BRANCH" != "$CI_DEFAULT_BRANCH" ]; then
        git fetch --quiet --no-tags origin "refs/heads/$CI_DEFAULT_BRANCH"
        range="$(git rev-parse FETCH_HEAD)...HEAD"
        case "$CI_OPEN_MERGE_REQUESTS" in
          "$CI_PROJECT_PATH!"*) request=${CI_OPEN_MERGE_REQUESTS%%,*}; request=${request##*!} ;;
        esac
      fi
      if [ -z "$range" ]; then
        # A merge request shows Code Quality only if the target branch has a report to compare with.
        echo '[]' > blastradius-quality.json
        blastradius cache warm --repo "$PROJECT" --rev HEAD
      else
        # If this fails, so does the next command, after it has said so in the comment.
        blastradius analyze "$range" --repo "$PROJECT" --trust base --fail-on never \
          --format gitlab --output blastradius-quality.json || true
        if [ -n "$GITLAB_TOKEN" ] && [ -n "$request" ]; then
          blastradius comment "$range" --repo "$PROJECT" --trust base --pr "$request"
        else
          blastradius comment "$range" --repo "$PROJECT" --trust base --no-post
        fi
      fi
  artifacts:
    when: always
    reports:
      codequality: blastradius-quality.json
