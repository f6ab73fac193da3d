# For GitLab CI. Add the job to .gitlab-ci.yml, and put your own contract and overlay in the kit's command.
# It needs the variables STAGING_URL and LINTEL_FIXTURES_TOKEN (masked), and is left out of a pipeline that lacks one.
conformance:
  image: node:22
  timeout: 20 minutes
  rules:
    # Staging cannot keep a merge request's contract before it is merged, so the result only informs.
    # Remove allow_failure if merge requests are deployed to STAGING_URL.
    - if: $STAGING_URL && $LINTEL_FIXTURES_TOKEN && $CI_PIPELINE_SOURCE == "merge_request_event"
      allow_failure: true
    - if: $STAGING_URL && $LINTEL_FIXTURES_TOKEN && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  script:
    - npm ci
    - >-
      node_modules/.bin/lintel-conformance run "$STAGING_URL"
      --contract generated/notes/contract.json --overlay overlays/notes-staging.yaml
      --wait 5m --strict
      --html reports/conformance.html --json reports/conformance.json --junit reports/conformance.xml
  artifacts:
    when: always
    paths: [reports/]
    reports:
      junit: reports/conformance.xml
