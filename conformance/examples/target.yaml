# A target is needed only for what a URL cannot say. Give the kit this file in place of "$STAGING_URL".
# It has no keys, so the kit gets them with LINTEL_FIXTURES_TOKEN.
url:
  # With each instance named, --wait waits for all of them, and the kit checks that they share their limits.
  - ${STAGING_URL}
  - ${SECOND_INSTANCE_URL:-}
headers:
  # For a gateway in front of staging.
  X-Gateway-Token: ${GATEWAY_TOKEN:-}
