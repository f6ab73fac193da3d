-- Instances of the first release call these names, and keep use and replays in another form. Forwarding them keeps
-- limits exact and charges single while those instances are being replaced. This file can go, with lintel.windows,
-- lintel.quotas and the migrations' own functions, once no rolling upgrade starts from that release.

create or replace function lintel.admit(
  hashes bytea[], revisions integer[], addresses text[], remember bigint, owners text[],
  bucket_ids text[], bucket_spans bigint[], bucket_periods text[],
  group_claims integer[], group_ends integer[],
  charge_buckets integer[], charge_maxes bigint[], charge_needs integer[], charge_takes integer[]
)
returns table (stale_claim integer, refused_charge integer, wait bigint, free_at bigint)
language plpgsql as $$
begin
  return query select * from lintel_release.admit(
    hashes, revisions, addresses, remember, owners,
    array(select regexp_replace(id, ' \S+$', '') from unnest(bucket_ids) id), bucket_spans, bucket_periods,
    group_claims, group_ends, charge_buckets, charge_maxes, charge_needs, charge_takes
  );
end $$;

create or replace function lintel.take_one(window_id text, most bigint, span bigint) returns bigint
language plpgsql as $$
begin
  return lintel_release.take_one(regexp_replace(window_id, '^key-exchanges \d+ (.*)', '\1 (exchanges)'), most, span);
end $$;

-- Their earlier_call names no user and so finds nothing. This finds the replay instead.
create or replace function lintel.hold(
  account uuid, key uuid, request text, cost bigint, lifetime_ms bigint, tool_name text, idempotency text, arguments text
) returns json
language plpgsql as $$
begin
  return lintel_release.hold(
    account, key, request, cost, lifetime_ms, tool_name,
    lintel_release.replay_key((select user_id from lintel.keys where id = key), idempotency), arguments
  );
end $$;
