-- Both functions serve many requests in one round trip. Their plans are made once, often while the tables are still
-- tiny, so the planner is held to plain index scans, which also mark dead rows for the next to skip.

-- Says who each token belongs to. With a budget of key exchanges (`most` is not null), a token that was not lately
-- accepted from its address first takes one from that address's window. All the access tokens of a connected app,
-- expired ones too, are one credential: each call that meets an expiry shows the old token and then a new one.
create or replace function lintel_release.identify(hashes bytea[], addresses text[], most bigint, span bigint, remember bigint)
returns table (ordinal integer, wait bigint, identity json)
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

  for ordinal, token_hash, from_address, identity in
    select asked.ordinal, asked.hash, asked.address, (
      select json_build_object(
        'revision', revision, 'keyId', key_id, 'user', user_id, 'scopes', scopes,
        'appScopes', (
          select json_build_array(coalesce((select scopes from lintel.tokens where hash = live.hash), key.scopes), key.scopes)
          from lintel.keys key where id = live.key_id and kind = 'grant'
        ),
        'account', json_build_object('id', account_id, 'name', account_name, 'externalId', external_id, 'plan', plan)
      )
      from lintel.live_tokens live where live.hash = asked.hash
    )
    from unnest(hashes, addresses) with ordinality as asked (hash, address, ordinal)
  loop
    wait := null;
    if most is not null then
      select uuid_send(key.id) into app from lintel.tokens token join lintel.keys key on key.id = token.key_id
      where token.hash = token_hash and key.kind = 'grant' and key.revoked_at is null;
      is_recognised := identity is not null or app is not null;
      if not is_recognised or not exists (
        select from lintel.known_tokens
        where address = from_address and hash = coalesce(app, token_hash) and expiry > lintel.clock()
      ) then
        wait := lintel_release.take_one(from_address || ' (exchanges)', most, span);
      end if;
      if wait is null and is_recognised then
        insert into lintel.known_tokens values (from_address, coalesce(app, token_hash), lintel.clock() + remember)
        on conflict (address, hash) do update set expiry = excluded.expiry;
      end if;
    end if;
    -- A dead token within the budget has no row.
    if wait is not null or identity is not null then
      return next;
    end if;
  end loop;
end $$;

-- Rechecks each claim's token and charges its budgets.
--
-- A claim (one HTTP request) has groups of charges, and each group is taken whole or not at all. Its first group is
-- the gate: when that is refused, so is the rest. A charge needs room for `need` in its bucket and takes `take`.
-- A bucket is a window (with a span) or a quota (with a period), and belongs to one of `owners`.
--
-- Returns a row for each claim whose token died or changed, with nothing charged, and one for each refused charge.
create or replace function lintel_release.admit(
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
  current boolean[];
  used bigint[];
  taken bigint[] := array_fill(0, array[cardinality(bucket_ids)]);
  refused integer[] := '{}';
  first_charge integer := 1;
  is_gate boolean;
  proceeding boolean;
  fits boolean;
  bucket integer;
begin
  -- Lock first, in a statement of its own: one that both locks and reads counts from before it waited.
  perform lintel_release.lock_all(owners);
  moment := lintel.clock();

  current := array(
    select (select revision from lintel.live_tokens live where live.hash = claim.hash) is not distinct from claim.revision
    from unnest(hashes, revisions) as claim (hash, revision)
  );
  used := lintel_release.read_uses(bucket_ids, bucket_spans, bucket_periods, moment);

  for grp in 1 .. cardinality(group_claims) loop
    is_gate := grp = 1 or group_claims[grp] <> group_claims[grp - 1];
    if is_gate then
      proceeding := current[group_claims[grp]];
    end if;
    if proceeding then
      fits := true;
      for charge in first_charge .. group_ends[grp] loop
        bucket := charge_buckets[charge];
        if coalesce(used[bucket], 0) + taken[bucket] + charge_needs[charge] > charge_maxes[charge] then
          fits := false;
          refused := refused || charge;
        end if;
      end loop;
      if fits then
        for charge in first_charge .. group_ends[grp] loop
          bucket := charge_buckets[charge];
          taken[bucket] := taken[bucket] + charge_takes[charge];
        end loop;
      elsif is_gate then
        proceeding := false;
      end if;
    end if;
    first_charge := group_ends[grp] + 1;
  end loop;

  perform lintel_release.add_uses(bucket_ids, bucket_spans, bucket_periods, taken, moment);

  if remember is not null then
    insert into lintel.known_tokens
    select distinct address, hash, moment + remember
    from unnest(addresses, hashes, current) as claim (address, hash, accepted)
    where accepted
    on conflict (address, hash) do update set expiry = excluded.expiry;
  end if;

  foreach stale_claim in array array_positions(current, false) loop
    return next;
  end loop;

  -- Waits are read after the writes, so they include what this round admitted.
  if cardinality(refused) > 0 then
    return query
    select null::integer, charge, reopening.at - moment, reopening.at
    from unnest(refused) charge,
    lateral (
      select case
        when bucket_periods[charge_buckets[charge]] is not null
        then lintel_release.period_end(bucket_periods[charge_buckets[charge]], moment)
        else (
          select bucket_spans[charge_buckets[charge]]
            + lintel_release.last_in_the_way(moments, totals, charge_maxes[charge] - charge_needs[charge])
          from lintel.uses where id = bucket_ids[charge_buckets[charge]]
        )
      end as at
      offset 0
    ) reopening;
  end if;
end $$;
