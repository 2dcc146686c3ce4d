# A job for .gitlab-ci.yml, on a runner or in an image that has habakkuk.
habakkuk:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
  script:
    - habakkuk check src --against "$CI_MERGE_REQUEST_DIFF_BASE_SHA" --machine zen3 -o habakkuk.xml
  allow_failure:
    exit_codes: 3 # undecided shows as a warning
  artifacts:
    when: always
    reports:
      junit: habakkuk.xml
