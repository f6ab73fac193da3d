# Staging, with keys that exist for one run only. The hooks get a LINTEL_RUN_ID that no other run has.
url: ${STAGING_URL}
hooks:
  # For a server that is not Lintel's, use any command that prints `keys:` and `allow:` as YAML.
  setup: npx lintel fixtures --url "$STAGING_URL" --run "$LINTEL_RUN_ID"
  teardown: npx lintel fixtures --remove --run "$LINTEL_RUN_ID"
