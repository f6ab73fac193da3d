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
language plpgsql
set plan_cache_mode = force_generic_plan set enable_seqscan = off set enable_bitmapscan = off set jit = off as $$
declare
  moment bigint;
  stale integer[];
begin
  perform lintel_release.lock_all(owners);
  moment := lintel.clock();
  stale := array(
    select ordinal from unnest(hashes, revisions) with ordinality as claim (hash, revision, ordinal)
    where claim.revision is distinct from (select revision from lintel.live_tokens live where live.hash = claim.hash)
  );
  if remember is not null then
    insert into lintel.known_tokens
    select distinct address, hash, lintel_release.known_until(moment, remember)
    from unnest(addresses, hashes) with ordinality as claim (address, hash, ordinal)
    where ordinal <> all (stale)
    on conflict (address, hash) do update set expiry = excluded.expiry;
  end if;

  return query
  select unnest(stale), null::integer, null::bigint, null::bigint
  union all
  select null, refusal.charge, refusal.after::bigint, moment + refusal.after::bigint
  from lintel_release.charge_in_turn(
    moment, stale, array(select regexp_replace(id, ' \S+$', '') from unnest(bucket_ids) id), bucket_spans, bucket_periods,
    group_claims, group_ends, charge_buckets, charge_maxes, charge_needs, charge_takes, null
  ) charged, unnest(charged.refused, charged.waits) as refusal (charge, after);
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
declare
  answer constant json := lintel_release.hold(
    account, key, request, cost, lifetime_ms, tool_name,
    lintel_release.replay_key((select user_id from lintel.keys where id = key), idempotency), arguments
  );
begin
  return coalesce(answer -> 'bounds' -> 0, answer);
end $$;

-- An admission of theirs that began before the upgrade still writes to the old tables. Its use counts in the new one too.
create or replace function lintel.forward_use() returns trigger
language plpgsql as $$
declare
  bucket text := regexp_replace(new.id, ' \S+$', '');
  length constant text := split_part(new.id, ' ', -1);
  span bigint;
begin
  if tg_table_name = 'quotas' then
    perform lintel_release.add_uses(array[bucket], array[new.used], null, length, lintel.clock());
    return new;
  elsif new.id like 'web %' then
    bucket := new.id;
    span := 60000000;
  elsif new.id like 'key-exchanges %' then
    bucket := split_part(new.id, ' ', 3) || ' (exchanges)';
    span := split_part(new.id, ' ', 2);
  else
    span := length::numeric * 1000;
  end if;
  perform lintel_release.add_uses(array[bucket], array[new.totals[2]], span, null, lintel.clock());
  return new;
end $$;

create or replace trigger forward before insert on lintel.windows for each row execute function lintel.forward_use();
create or replace trigger forward before insert on lintel.quotas for each row execute function lintel.forward_use();
