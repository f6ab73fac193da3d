-- A row of lintel.uses is a list of slots: totals[i] is all that was ever admitted up to moments[i]. Both arrays ascend,
-- so width_bucket searches them, and slot 1 is the baseline. A window (with a span) and a quota (with a period) read the
-- same row, so use survives a change from one length or kind to another.

create or replace function lintel_release.period_start(period text, moment bigint) returns timestamp
language sql stable
return date_trunc(period, to_timestamp(moment / 1000000) at time zone 'UTC');

create or replace function lintel_release.period_end(period text, moment bigint) returns bigint
language sql stable
return extract(epoch from lintel_release.period_start(period, moment) + ('1 ' || period)::interval)::bigint * 1000000;

-- The last moment whose use no longer counts.
create or replace function lintel_release.forgotten_at(span bigint, period text, moment bigint) returns bigint
language sql stable
return coalesce(moment - span, extract(epoch from lintel_release.period_start(period, moment))::bigint * 1000000 - 1);

-- Quotas and windows over five minutes are written to the log. Shorter ones never wait for the disk.
create or replace function lintel_release.is_lasting(span bigint) returns boolean
language sql immutable
return span is null or span > 300000000;

create or replace function lintel_release.used_after(moments bigint[], totals bigint[], forgotten bigint) returns bigint
language sql immutable
return totals[cardinality(totals)] - totals[width_bucket(forgotten, moments)];

-- The moment of the use that must leave the window for the rest to be at most `room`.
create or replace function lintel_release.last_in_the_way(moments bigint[], totals bigint[], room bigint) returns bigint
language sql immutable
return moments[width_bucket(totals[cardinality(totals)] - room - 1, totals) + 1];

-- Uses within one grain merge into the later one, so a row stays small whatever the limit, and the error is only ever a
-- longer wait. A period's grain divides every period, so a quota has no error.
create or replace function lintel_release.grain(span bigint, period text, slots integer) returns bigint
language sql immutable
return case
  when period = 'day' then 3600000000
  when period = 'month' then 86400000000
  when slots < 60 then least(span / 60, 1000000)
  else span / 60
end;

-- Each bucket's use, or null where it has none. The caller holds the buckets' locks.
create or replace function lintel_release.read_uses(ids text[], spans bigint[], periods text[], moment bigint) returns bigint[]
language plpgsql as $$
declare
  used bigint[];
begin
  loop
    used := array(
      select (
        select lintel_release.used_after(moments, totals, lintel_release.forgotten_at(asked.span, asked.period, moment))
        from lintel.uses where id = asked.id and lasting = lintel_release.is_lasting(asked.span)
      )
      from unnest(ids, spans, periods) as asked (id, span, period)
    );
    exit when array_position(used, null) is null;
    -- A limit whose length has changed may have its row in the other partition.
    update lintel.uses set lasting = not lasting
    where id = any (array(select ids[missing] from unnest(array_positions(used, null)) missing));
    exit when not found;
  end loop;
  return used;
end $$;

-- Follows read_uses, under the same locks.
create or replace function lintel_release.add_uses(ids text[], spans bigint[], periods text[], amounts bigint[], moment bigint)
returns void
language plpgsql as $$
begin
  insert into lintel.uses as stored (id, lasting, span, period, moments, totals)
  select id, lintel_release.is_lasting(span), span, period, array[0, moment], array[0, amount]
  from unnest(ids, spans, periods, amounts) as added (id, span, period, amount)
  where amount > 0
  on conflict (id, lasting) do update set (span, period, moments, totals) = (
    select
      excluded.span,
      excluded.period,
      0::bigint || stored.moments[baseline + 1 : last_kept] || greatest(moment, stored.moments[newest]),
      stored.totals[baseline : last_kept] || (stored.totals[newest] + excluded.totals[2])
    from
      (
        select
          width_bucket(lintel_release.forgotten_at(excluded.span, excluded.period, moment), stored.moments) as baseline,
          cardinality(stored.moments) as newest
      ) live,
      lateral (select lintel_release.grain(excluded.span, excluded.period, newest - baseline) as grain) merging,
      lateral (
        select newest - (newest > baseline and stored.moments[newest] / grain >= moment / grain)::integer as last_kept
      ) kept
  );
end $$;

-- Takes one from a window whose lock the caller holds. Returns null, or the microseconds until there is room.
create or replace function lintel_release.take_one(window_id text, most bigint, window_span bigint) returns bigint
language plpgsql as $$
declare
  moment constant bigint := lintel.clock();
begin
  if (lintel_release.read_uses(array[window_id], array[window_span], '{null}', moment))[1] >= most then
    return (
      select lintel_release.last_in_the_way(moments, totals, most - 1) + window_span - moment
      from lintel.uses where id = window_id
    );
  end if;
  perform lintel_release.add_uses(array[window_id], array[window_span], '{null}', '{1}', moment);
  return null;
end $$;

-- For limits outside /mcp. Returns null, or the microseconds until there is room.
create or replace function lintel_release.throttle(window_id text, most bigint, span bigint) returns bigint
language plpgsql as $$
begin
  perform lintel_release.lock_all(array[window_id]);
  return lintel_release.take_one(window_id, most, span);
end $$;

-- Whether a row counts neither for its limit as that was at the last write, nor as it is now. `spans` has the present
-- length of each limit by its name, which ends the row's id.
create or replace function lintel_release.is_spent(id text, span bigint, period text, moments bigint[], spans jsonb, moment bigint)
returns boolean
language sql stable
return moments[cardinality(moments)] <= least(
  lintel_release.forgotten_at(span, period, moment),
  moment - (spans ->> split_part(id, ' ', -1))::bigint
);
