-- Times in this file are microseconds since the epoch, by the database's clock.
create function lintel.clock() returns bigint
language sql volatile
return (date_part('epoch', clock_timestamp()) * 1000000)::bigint;

-- A sliding window is a list of slots: totals[i] is all that was ever admitted up to the slot that expires at
-- expiries[i]. Both arrays ascend, so width_bucket searches them. Slot 1 is always expired and is the baseline.
-- Unlogged: a database crash forgets the current windows, and in return admission never waits for the disk.
create unlogged table lintel.windows (
  id text collate "C" primary key,
  expiries bigint[] not null,
  totals bigint[] not null
) with (fillfactor = 30, toast_tuple_target = 8160);
alter table lintel.windows alter expiries set storage external, alter totals set storage external;

-- A day's or a month's use must survive a crash.
create table lintel.quotas (
  id text collate "C" primary key,
  expiry bigint not null,
  used bigint not null
) with (fillfactor = 50);

-- Tokens lately accepted from an address: presenting one again is no key exchange.
create unlogged table lintel.known_tokens (
  address text collate "C",
  hash bytea,
  expiry bigint not null,
  primary key (address, hash)
) with (fillfactor = 50);

-- Everyone locks in the same order, so two instances never deadlock.
create function lintel.lock_all(names text[]) returns void
language plpgsql as $$
begin
  perform pg_advisory_xact_lock(lock_id)
  from (select hashtextextended(name, 0) as lock_id from unnest(names) name order by 1) sorted;
end $$;

create function lintel.window_used(expiries bigint[], totals bigint[], moment bigint) returns bigint
language sql immutable
return totals[cardinality(totals)] - totals[width_bucket(moment, expiries)];

-- When the window's use will have fallen to `room`.
create function lintel.window_free_at(expiries bigint[], totals bigint[], room bigint) returns bigint
language sql immutable
return expiries[width_bucket(totals[cardinality(totals)] - room - 1, totals) + 1];

-- The last slot to keep when one that expires at `expiry` is added. Slots within a sixtieth of the window (a second
-- at most) merge into the later one: a row stays small whatever the limit, and the error is only ever a longer wait.
create function lintel.window_last_kept(expiries bigint[], expiry bigint, moment bigint) returns integer
language sql immutable
return cardinality(expiries) - (
  expiries[cardinality(expiries)] / least((expiry - moment) / 60, 1000000)
    >= expiry / least((expiry - moment) / 60, 1000000)
)::integer;

create function lintel.add_to_windows(ids text[], spans bigint[], amounts bigint[], moment bigint) returns void
language plpgsql as $$
begin
  insert into lintel.windows as stored (id, expiries, totals)
  select id, array[0, moment + span], array[0, amount]
  from unnest(ids, spans, amounts) as added (id, span, amount)
  where amount > 0 and span is not null
  on conflict (id) do update set
    expiries = 0::bigint
      || stored.expiries[
        width_bucket(moment, stored.expiries) + 1 : lintel.window_last_kept(stored.expiries, excluded.expiries[2], moment)
      ]
      || greatest(excluded.expiries[2], stored.expiries[cardinality(stored.expiries)]),
    totals = stored.totals[
        width_bucket(moment, stored.expiries) : lintel.window_last_kept(stored.expiries, excluded.expiries[2], moment)
      ]
      || (stored.totals[cardinality(stored.totals)] + excluded.totals[2]);
end $$;

-- Takes one from a window whose lock the caller holds. Returns null, or the microseconds until there is room.
create function lintel.take_one(window_id text, most bigint, span bigint) returns bigint
language plpgsql as $$
declare
  moment constant bigint := lintel.clock();
  free_at bigint;
begin
  select lintel.window_free_at(expiries, totals, most - 1) into free_at
  from lintel.windows
  where id = window_id and lintel.window_used(expiries, totals, moment) >= most;
  if found then
    return free_at - moment;
  end if;
  perform lintel.add_to_windows(array[window_id], array[span], array[1], moment);
  return null;
end $$;

create function lintel.period_end(period text, moment bigint) returns bigint
language sql stable
return extract(
  epoch from date_trunc(period, to_timestamp(moment / 1000000) at time zone 'UTC') + ('1 ' || period)::interval
)::bigint * 1000000;
