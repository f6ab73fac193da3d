-- Token buckets and seats, which keep a present level and no history. A bucket's debt is its missing tokens times its
-- window in microseconds, so that a rate of N in a window pays back exactly N in each microsecond.

create or replace function lintel_release.debt_of(bucket_id text, their_span bigint, rate bigint, moment bigint) returns numeric
language plpgsql as $$
begin
  return coalesce((
    select greatest(0, div(debt * their_span, span) - greatest(0, moment - at)::numeric * rate)
    from lintel.token_buckets where id = bucket_id and lasting = lintel_release.is_lasting(their_span)
  ), 0);
end $$;

-- The tokens that are missing, a part counting as a whole, or without a span the seats that are taken.
create or replace function lintel_release.level_of(level_id text, span bigint, rate bigint, moment bigint) returns bigint
language plpgsql as $$
begin
  if span is null then
    return (select count(*) from lintel.seats where id = level_id and expiry > moment);
  end if;
  return div(lintel_release.debt_of(level_id, span, rate, moment) + span - 1, span);
end $$;

-- The microseconds until a bucket misses at most `room` tokens.
create or replace function lintel_release.refill_time(bucket_id text, span bigint, rate bigint, room bigint, moment bigint)
returns numeric
language sql
return div(lintel_release.debt_of(bucket_id, span, rate, moment) - room::numeric * span + rate - 1, rate);

-- The caller holds the bucket's lock. One that is not enforced empties, and goes no lower.
create or replace function lintel_release.take_tokens(
  bucket_id text, their_span bigint, rate bigint, burst bigint, amount bigint, moment bigint
) returns void
language plpgsql as $$
declare
  owed constant numeric := least(
    lintel_release.debt_of(bucket_id, their_span, rate, moment) + amount::numeric * their_span,
    burst::numeric * their_span
  );
begin
  insert into lintel.token_buckets as stored
  values (bucket_id, lintel_release.is_lasting(their_span), their_span, owed, moment, moment + div(owed, rate) + 1)
  on conflict (id, lasting) do update
  set span = excluded.span, debt = excluded.debt, at = greatest(stored.at, excluded.at), full_at = excluded.full_at;
end $$;

-- Takes or renews the seats that are `kept`, and gives up the others.
create or replace function lintel_release.keep_seats(ids text[], holders uuid[], kept boolean[], lease bigint) returns void
language plpgsql
set plan_cache_mode = force_generic_plan set enable_seqscan = off set enable_bitmapscan = off set jit = off as $$
begin
  -- A change that is lost in a crash only leaves the lease before it in place.
  set local synchronous_commit = off;
  for seat in 1 .. cardinality(ids) loop
    if kept[seat] then
      insert into lintel.seats values (ids[seat], holders[seat], lintel.clock() + lease)
      on conflict (id, holder) do update set expiry = excluded.expiry;
    else
      delete from lintel.seats where id = ids[seat] and holder = holders[seat];
    end if;
  end loop;
end $$;

-- The microseconds until a bucket of any kind has used at most `room`. Null for seats, where nobody can tell.
create or replace function lintel_release.wait_for_room(
  bucket_id text, their_span bigint, their_period text, rate bigint, room bigint, moment bigint
) returns numeric
language plpgsql as $$
begin
  if their_period is null then
    return (
      select lintel_release.last_in_the_way(moments, totals, room) + their_span - moment
      from lintel.uses where id = bucket_id limit 1
    );
  end if;
  case their_period
    when 'level' then return null;
    when 'bucket' then return lintel_release.refill_time(bucket_id, their_span, rate, room, moment);
    when 'fixed' then return their_span - moment % their_span;
    else return lintel_release.period_end(their_period, moment) - moment;
  end case;
end $$;

-- For each of [id, span, period, rate, capacity]: its use, and the microseconds until it has more room than now.
create or replace function lintel_release.readings(asked json, moment bigint) returns json
language plpgsql
set plan_cache_mode = force_generic_plan set enable_seqscan = off set enable_bitmapscan = off set jit = off as $$
declare
  bucket record;
  used bigint;
  wait numeric;
  found_so_far json[] := '{}';
begin
  for bucket in
    select one ->> 0 as id, (one ->> 1)::bigint as span, one ->> 2 as period, (one ->> 3)::bigint as rate, (one ->> 4)::bigint as capacity
    from json_array_elements(asked) one
  loop
    if bucket.period in ('bucket', 'level') then
      used := lintel_release.level_of(bucket.id, bucket.span, bucket.rate, moment);
    else
      used := coalesce((
        select lintel_release.used_after(moments, totals, lintel_release.forgotten_at(bucket.span, bucket.period, moment))
        from lintel.uses where id = bucket.id limit 1
      ), 0);
    end if;
    wait := null;
    if bucket.capacity > 0 and (used > 0 or bucket.period not in ('bucket', 'level')) then
      wait := lintel_release.wait_for_room(bucket.id, bucket.span, bucket.period, bucket.rate, least(used, bucket.capacity) - 1, moment);
    end if;
    found_so_far := found_so_far || json_build_array(used, wait);
  end loop;
  return to_json(found_so_far);
end $$;
