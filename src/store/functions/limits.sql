-- A row of lintel.uses is a list of slots: totals[i] is all that was ever admitted up to moments[i]. Both arrays ascend,
-- so width_bucket searches them, and slot 1 is the baseline. A window (with a span) and a quota (with a period) read the
-- same row, so use survives a change from one length or kind to another. A fixed window has a span and the period 'fixed'.

create or replace function lintel_release.period_start(period text, moment bigint) returns timestamp
language sql stable
return date_trunc(period, to_timestamp(moment / 1000000) at time zone 'UTC');

create or replace function lintel_release.period_end(period text, moment bigint) returns bigint
language sql stable
return extract(epoch from lintel_release.period_start(period, moment) + ('1 ' || period)::interval)::bigint * 1000000;

-- The last moment whose use no longer counts.
create or replace function lintel_release.forgotten_at(span bigint, period text, moment bigint) returns bigint
language sql stable
return case
  when period is null then moment - span
  when period = 'fixed' then moment - moment % span - 1
  else extract(epoch from lintel_release.period_start(period, moment))::bigint * 1000000 - 1
end;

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
create or replace function lintel_release.coarse_grain(span bigint, period text) returns bigint
language sql immutable
return case period when 'day' then 3600000000 when 'month' then 86400000000 when 'fixed' then span else span / 60 end;

create or replace function lintel_release.fine_grain(span bigint, period text) returns bigint
language sql immutable
return case when period is null then least(span / 60, 1000000) else lintel_release.coarse_grain(span, period) end;

-- The last slot to keep beside a new one. The newest gives way if it lies in the present grain, which starts at `fine`
-- or, for a row with many slots, at `coarse`.
create or replace function lintel_release.last_kept(moments bigint[], forgotten bigint, fine bigint, coarse bigint)
returns integer
language sql immutable
return cardinality(moments) - (
  moments[cardinality(moments)] >= case when cardinality(moments) - width_bucket(forgotten, moments) < 60 then fine else coarse end
)::integer;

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

-- Adds an amount above 0 to each of some buckets of one length, whose locks the caller holds, and drops the slots that no
-- longer count. Returns whether it did so for all: it leaves out a bucket that has used more than its room, and one whose
-- row read_uses has yet to bring from the other partition. A new bucket is taken to have room.
create or replace function lintel_release.add_uses(
  ids text[], amounts bigint[], their_span bigint, their_period text, moment bigint, rooms bigint[] default null
) returns boolean
language plpgsql as $$
declare
  -- Most of a statement's cost is in setting it up, so all that its rows share is worked out before.
  is_lasting constant boolean := lintel_release.is_lasting(their_span);
  forgotten constant bigint := lintel_release.forgotten_at(their_span, their_period, moment);
  fine constant bigint := moment - moment % lintel_release.fine_grain(their_span, their_period);
  coarse constant bigint := moment - moment % lintel_release.coarse_grain(their_span, their_period);
  -- Finding a row's place among the ids is a twentieth of a trip's work.
  is_one_each constant boolean := 1 = all (amounts);
  updated integer;
  inserted integer := 0;
begin
  -- Not a join to unnest(ids): planned while the table is empty, that would read every row.
  -- Joining two arrays only copies them, where adding one item takes the array apart.
  update lintel.uses set
    span = their_span,
    period = their_period,
    moments = '{0}'
      || moments[width_bucket(forgotten, moments) + 1 : lintel_release.last_kept(moments, forgotten, fine, coarse)]
      || array[greatest(moment, moments[cardinality(moments)])],
    totals = totals[width_bucket(forgotten, moments) : lintel_release.last_kept(moments, forgotten, fine, coarse)]
      || array[totals[cardinality(totals)] + case when is_one_each then 1 else amounts[array_position(ids, id)] end]
  where id = any (ids) and lasting = is_lasting
    and (rooms is null or lintel_release.used_after(moments, totals, forgotten) <= rooms[array_position(ids, id)]);
  get diagnostics updated = row_count;

  if updated < cardinality(ids) then
    insert into lintel.uses (id, lasting, span, period, moments, totals)
    select id, is_lasting, their_span, their_period, array[0, moment], array[0, amount]
    from unnest(ids, amounts) as added (id, amount)
    where not exists (select from lintel.uses where id = added.id offset 0);
    get diagnostics inserted = row_count;
  end if;
  return updated + inserted = cardinality(ids);
end $$;

-- Adds every amount, or none if a bucket lacks its room. The first sizes[1] buckets have spans[1] or periods[1], and so on.
create or replace function lintel_release.try_uses(
  ids text[], amounts bigint[], sizes integer[], spans bigint[], periods text[], moment bigint, rooms bigint[]
) returns boolean
language plpgsql as $$
declare
  first integer;
  last integer := 0;
begin
  for length in 1 .. cardinality(sizes) loop
    first := last + 1;
    last := last + sizes[length];
    if not lintel_release.add_uses(ids[first:last], amounts[first:last], spans[length], periods[length], moment, rooms[first:last]) then
      raise sqlstate 'LT003';
    end if;
  end loop;
  return true;
exception when sqlstate 'LT003' then
  return false;
end $$;

-- Takes one from a window whose lock the caller holds. Returns null, or the microseconds until there is room.
-- The plans that it makes serve admission too, so it holds the planner as admission.sql does.
create or replace function lintel_release.take_one(window_id text, most bigint, window_span bigint) returns bigint
language plpgsql
set enable_seqscan = off set enable_bitmapscan = off set jit = off as $$
declare
  moment constant bigint := lintel.clock();
begin
  if (lintel_release.read_uses(array[window_id], array[window_span], '{null}', moment))[1] >= most then
    return (
      select lintel_release.last_in_the_way(moments, totals, most - 1) + window_span - moment
      from lintel.uses where id = window_id
    );
  end if;
  perform lintel_release.add_uses(array[window_id], '{1}', window_span, null, moment);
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
