-- `identify` and `admit` serve many requests in one round trip. Their plans are made once, often while the tables are
-- still tiny, so the planner is held to plain index scans, which also mark dead rows for the next to skip.

-- Whose a live token is, and the second in which it or one of its account's own limits expires. The fingerprint changes
-- when either does.
create or replace function lintel_release.identity_of(token_hash bytea)
returns table (identity json, expiry float8, fingerprint text)
language sql stable as $$
  select identity, expiry, left(encode(sha256(textsend(identity::text) || float8send(expiry)), 'hex'), 32)
  from (
    select
      json_build_object(
        'keyId', key_id, 'user', user_id, 'scopes', scopes, 'appScopes', app_scopes, 'ownLimits', own.limits,
        'account', json_build_object('id', account_id, 'name', account_name, 'externalId', external_id, 'plan', plan)
      ) as identity,
      floor(date_part('epoch', least(expires_at, own.until))) as expiry
    from lintel.live_tokens, lateral (
      select json_object_agg(name, max order by name) as limits, min(until) as until
      from lintel.own_limits where own_limits.account_id = live_tokens.account_id and (until is null or until > now())
    ) own
    where hash = token_hash
    offset 0
  ) live
$$;

-- All the access tokens of a connected app, expired ones too, are one credential: each call that meets an expiry shows
-- the old token and then a new one. This is its name in lintel.known_tokens, or null for any other token.
create or replace function lintel_release.app_of(token_hash bytea) returns bytea
language plpgsql stable as $$
begin
  return (
    select uuid_send(key.id) from lintel.tokens token join lintel.keys key on key.id = token.key_id
    where token.hash = token_hash and key.kind = 'grant' and key.revoked_at is null
  );
end $$;

-- A credential is known for a sixtieth longer than it must be, so that its row is written only that often.
create or replace function lintel_release.known_until(moment bigint, remember bigint) returns bigint
language sql immutable
return moment + remember + remember / 60;

-- Says who each token belongs to and at which epoch, or why it is dead. With a budget of key exchanges (`most` is not
-- null), a token that was not lately accepted from its address first takes one from that address's window.
create or replace function lintel_release.identify(hashes bytea[], addresses text[], most bigint, span bigint, remember bigint)
returns table (
  ordinal integer, wait bigint, identity json, expiry float8, fingerprint text, epoch float8, known_until float8, denial json
)
language plpgsql
set plan_cache_mode = force_generic_plan set enable_seqscan = off set enable_bitmapscan = off set jit = off as $$
declare
  token_hash bytea;
  from_address text;
  app bytea;
  is_recognised boolean;
begin
  if most is not null then
    perform lintel_release.lock_all(addresses);
  end if;

  -- One statement reads the tokens and the epoch, so no change falls between them.
  for ordinal, token_hash, from_address, identity, expiry, fingerprint, epoch, denial in
    select
      asked.ordinal, asked.hash, asked.address, live.*, (select value from lintel.epoch),
      case when live.identity is null then (
        select lintel_release.denial_of(hash) from lintel.tokens where hash = asked.hash
      ) end
    from unnest(hashes, addresses) with ordinality as asked (hash, address, ordinal)
    left join lateral lintel_release.identity_of(asked.hash) live on true
  loop
    wait := null;
    if most is not null then
      app := lintel_release.app_of(token_hash);
      is_recognised := identity is not null or app is not null;
      if not is_recognised or not exists (
        select from lintel.known_tokens known
        where address = from_address and hash = coalesce(app, token_hash) and known.expiry > lintel.clock()
      ) then
        wait := lintel_release.take_one(from_address || ' (exchanges)', most, span);
      end if;
      if wait is null and is_recognised then
        known_until := lintel_release.known_until(lintel.clock(), remember);
        insert into lintel.known_tokens values (from_address, coalesce(app, token_hash), known_until)
        on conflict (address, hash) do update set expiry = excluded.expiry;
      end if;
    end if;
    -- An unknown token within the budget has no row.
    if wait is not null or identity is not null or denial is not null then
      return next;
    end if;
  end loop;
end $$;

-- Charges the claims that are not stale, one after another. The caller holds the buckets' locks.
--
-- A claim (one HTTP request) has groups of charges, and each group is taken whole or not at all. Its first group is
-- the gate: when that is refused, so is the rest. A charge needs room for `need` in its bucket and takes `take`.
-- A bucket is a window (with a span) or a quota (with a period). Token buckets and seats, if any, come after those.
--
-- `extras` is null unless the trip has those or `soft` charges, which are taken even without room. It has the `rates` and
-- `bursts` of the buckets, and the `holders` of the charges that take seats. A claim takes one seat in a bucket at most.
--
-- Returns the charges that had no room, and the microseconds until each will have it.
create or replace function lintel_release.charge_in_turn(
  moment bigint, stale integer[],
  bucket_ids text[], bucket_spans bigint[], bucket_periods text[],
  group_claims integer[], group_ends integer[],
  charge_buckets integer[], charge_maxes bigint[], charge_needs integer[], charge_takes integer[], extras jsonb,
  out refused integer[], out waits numeric[]
)
language plpgsql as $$
declare
  with_history constant integer := coalesce((extras ->> 'withHistory')::integer, cardinality(bucket_ids));
  rates constant bigint[] := extras ->> 'rates';
  bursts constant bigint[] := extras ->> 'bursts';
  soft constant integer[] := extras ->> 'soft';
  holders constant uuid[] := extras ->> 'holders';
  used bigint[] := lintel_release.read_uses(
    bucket_ids[:with_history], bucket_spans[:with_history], bucket_periods[:with_history], moment
  );
  taken bigint[] := array_fill(0, array[cardinality(bucket_ids)]);
  seated integer[];
  first_charge integer := 1;
  is_gate boolean;
  proceeding boolean;
  fits boolean;
  bucket integer;
begin
  for level in with_history + 1 .. cardinality(bucket_ids) loop
    used[level] := lintel_release.level_of(bucket_ids[level], bucket_spans[level], rates[level], moment);
  end loop;

  for grp in 1 .. cardinality(group_claims) loop
    is_gate := grp = 1 or group_claims[grp] <> group_claims[grp - 1];
    if is_gate then
      proceeding := array_position(stale, group_claims[grp]) is null;
      seated := null;
    end if;
    if proceeding then
      fits := true;
      for charge in first_charge .. group_ends[grp] loop
        bucket := charge_buckets[charge];
        if coalesce(used[bucket], 0) + taken[bucket] + charge_needs[charge] > charge_maxes[charge]
          and array_position(seated, bucket) is null
        then
          fits := fits and array_position(soft, charge) is not null;
          refused := refused || charge;
        end if;
      end loop;
      if fits then
        for charge in first_charge .. group_ends[grp] loop
          bucket := charge_buckets[charge];
          if holders[charge] is not null then
            continue when charge_takes[charge] = 0 or bucket = any (seated);
            seated := seated || bucket;
            insert into lintel.seats values (bucket_ids[bucket], holders[charge], moment + (extras ->> 'lease')::bigint);
          end if;
          taken[bucket] := taken[bucket] + charge_takes[charge];
        end loop;
      elsif is_gate then
        proceeding := false;
      end if;
    end if;
    first_charge := group_ends[grp] + 1;
  end loop;

  if 0 < any (taken[:with_history]) then
    perform lintel_release.add_uses(array_agg(id), array_agg(amount), span, period, moment)
    from unnest(bucket_ids, bucket_spans, bucket_periods, taken[:with_history]) as added (id, span, period, amount)
    where amount > 0
    group by span, period;
  end if;
  for level in with_history + 1 .. cardinality(bucket_ids) loop
    continue when taken[level] = 0 or coalesce(rates[level], 0) = 0;
    perform lintel_release.take_tokens(bucket_ids[level], bucket_spans[level], rates[level], bursts[level], taken[level], moment);
  end loop;

  -- Waits are read after the writes, so they include what this round admitted.
  if refused is not null then
    waits := array(
      select case
        when charge = any (soft) then null
        -- What wait_for_room gives, without a call for each refusal of a flood.
        when bucket_periods[bucket_of] is null then (
          select bucket_spans[bucket_of] - moment
            + lintel_release.last_in_the_way(moments, totals, charge_maxes[charge] - charge_needs[charge])
          from lintel.uses where id = bucket_ids[bucket_of] limit 1
        )
        else lintel_release.wait_for_room(
          bucket_ids[bucket_of], bucket_spans[bucket_of], bucket_periods[bucket_of], rates[bucket_of],
          charge_maxes[charge] - charge_needs[charge], moment
        )
      end
      from unnest(refused) charge, lateral (select charge_buckets[charge]) its (bucket_of)
    );
  end if;
end $$;

-- Makes sure of each claim's token and charges its budgets, each of which belongs to one of `owners`.
--
-- A token is looked at only if the epoch has moved since it last was, or if one in the trip is about to expire. A claim
-- whose token died or changed is `stale`, and is charged nothing. The others then hold at `epoch`. With `bucket_rooms`,
-- it first tries to grant everything at once. The buckets are sorted by their lengths, as try_uses takes them.
-- `gauges` are read last, under the same locks.
--
-- Returns null if all was granted and there is nothing new. The arrays that most trips never read come as text, which
-- costs nothing until it is cast.
create or replace function lintel_release.admit(
  common_epoch bigint, first_expiry float8, epochs text, hashes text, fingerprints text,
  remember bigint, known_untils bigint[], addresses text[], owners text[],
  length_sizes integer[], length_spans bigint[], length_periods text[],
  bucket_ids text[], bucket_takes bigint[], bucket_rooms bigint[],
  group_claims text, group_ends text, charge_buckets text, charge_maxes text, charge_needs text, charge_takes text,
  extras text, gauges text
) returns json
language plpgsql
set plan_cache_mode = force_generic_plan set enable_seqscan = off set enable_bitmapscan = off set jit = off as $$
declare
  is_expiring constant boolean := first_expiry <= date_part('epoch', now());
  moment bigint;
  epoch bigint;
  is_granted boolean := cardinality(bucket_ids) = 0;
  stale integer[];
  known_until bigint;
  refreshed integer[];
  bucket_spans bigint[];
  bucket_periods text[];
  refused integer[];
  waits numeric[];
begin
  -- Lock first, in a statement of its own: one that both locks and reads counts from before it waited.
  perform lintel_release.lock_all(owners);
  moment := lintel.clock();

  select value into epoch from lintel.epoch;
  if is_expiring or (epoch = common_epoch) is not true then
    select value, array(
      select ordinal
      from unnest(epochs::bigint[], hashes::bytea[], fingerprints::text[]) with ordinality as claim (at, hash, fingerprint, ordinal)
      where (is_expiring or (claim.at = value) is not true)
        and claim.fingerprint is distinct from (select fingerprint from lintel_release.identity_of(claim.hash))
    )
    into epoch, stale from lintel.epoch;
  end if;

  if moment + remember > any (known_untils) then
    known_until := lintel_release.known_until(moment, remember);
    refreshed := array(
      select ordinal from unnest(known_untils) with ordinality as claim (until, ordinal)
      where until < moment + remember and array_position(stale, ordinal::integer) is null
    );
    insert into lintel.known_tokens
    select distinct address, coalesce(lintel_release.app_of(hash), hash), known_until
    from unnest(addresses, hashes::bytea[]) with ordinality as claim (address, hash, ordinal)
    where ordinal = any (refreshed)
    on conflict (address, hash) do update set expiry = excluded.expiry;
  end if;

  if not is_granted and bucket_rooms is not null and coalesce(stale, '{}') = '{}' then
    is_granted := lintel_release.try_uses(bucket_ids, bucket_takes, length_sizes, length_spans, length_periods, moment, bucket_rooms);
  end if;
  if not is_granted then
    for length in 1 .. cardinality(length_sizes) loop
      bucket_spans := bucket_spans || array_fill(length_spans[length], length_sizes[length:length]);
      bucket_periods := bucket_periods || array_fill(length_periods[length], length_sizes[length:length]);
    end loop;
    select * into refused, waits from lintel_release.charge_in_turn(
      moment, stale, bucket_ids, bucket_spans, bucket_periods, group_claims::integer[], group_ends::integer[],
      charge_buckets::integer[], charge_maxes::bigint[], charge_needs::integer[], charge_takes::integer[], extras::jsonb
    );
  end if;

  if coalesce(stale, refreshed, refused) is null and gauges is null then
    return null;
  end if;
  return json_build_object(
    'epoch', epoch, 'stale', stale, 'refreshed', refreshed, 'knownUntil', known_until,
    'refused', refused, 'waits', waits, 'moment', moment,
    'readings', case when gauges is not null then lintel_release.readings(gauges::json, moment) end
  );
end $$;
