-- Adds an instance's counts, unless it has sent this batch before. `days` count from 1970.
create or replace function lintel_release.record_usage(
  writer uuid, batch bigint, account_ids uuid[], days integer[], tools text[], counts bigint[]
) returns void
language plpgsql as $$
begin
  -- Instances take turns, since they touch the same rows in different orders.
  perform lintel_release.lock_all(array['activity']);
  insert into lintel.usage_writers as stored values (writer, batch, now())
  on conflict (id) do update set last_batch = excluded.last_batch, at = excluded.at
  where stored.last_batch < excluded.last_batch;
  if not found then
    return;
  end if;

  insert into lintel.daily_usage as stored
  select account_id, date '1970-01-01' + day, tool, calls, 0
  from unnest(account_ids, days, tools, counts) as added (account_id, day, tool, calls)
  where exists (select from lintel.accounts where id = account_id for key share)
  on conflict (account_id, day, tool) do update set calls = stored.calls + excluded.calls;
end $$;

-- Once, adds the calls from before usage was counted. Those of a tool that the account was charged for that day are left
-- to the ledger, since activity cannot tell them from replays. The caller holds the lock.
create or replace function lintel_release.sum_earlier_activity() returns void
language plpgsql as $$
declare
  cutoff constant timestamptz := (select activity_before from lintel.usage_mark);
  first_day date;
begin
  if cutoff is null then
    return;
  end if;
  update lintel.usage_mark set activity_before = null;
  select min(minute) at time zone 'UTC' into first_day from lintel.activity where minute < cutoff;
  if first_day is null then
    return;
  end if;

  insert into lintel.daily_usage as stored
  select * from (
    select account_id, day, tool, sum(calls), 0
    from (
      select account_id, (minute at time zone 'UTC')::date as day, tool collate "C", count as calls
      from lintel.activity join lintel.keys on id = key_id where outcome = 'ok' and last_at < cutoff
      union all
      select account_id, day, tool, null from lintel.charged_calls where day >= first_day
    ) seen
    group by account_id, day, tool
    having every(calls is not null)
  ) added
  where exists (select from lintel.accounts where id = account_id for key share)
  on conflict (account_id, day, tool) do update set calls = stored.calls + excluded.calls;
end $$;

-- Adds up to `most` entries of the ledger to lintel.daily_usage, moves the mark past them, and returns how many.
--
-- Entries do not commit in the order of their ids, and the mark must not pass one that is yet to appear. So it stops
-- before any that is younger than an open transaction. The minute is for those of roles that this one may not watch.
create or replace function lintel_release.sum_ledger(most integer) returns integer
language plpgsql set jit = off as $$
declare
  settled constant timestamptz := least(
    now() - interval '1 minute',
    (select min(xact_start) from pg_stat_activity where datname = current_database() and backend_xid is not null)
  );
  old_mark bigint;
  new_mark bigint;
  entries integer;
begin
  perform lintel_release.lock_all(array['activity']);
  perform lintel_release.sum_earlier_activity();
  select entry_id into old_mark from lintel.usage_mark;
  select max(id), count(*) into new_mark, entries
  from (select id, at from lintel.ledger where id > old_mark order by id limit most) next
  where at < settled;
  if entries = 0 then
    return 0;
  end if;

  insert into lintel.daily_usage as stored
  select * from (
    select account_id, day, tool, count(*), sum(credits) from lintel.charged_calls
    where id > old_mark and id <= new_mark
    group by account_id, day, tool
  ) added
  where exists (select from lintel.accounts where id = account_id for key share)
  on conflict (account_id, day, tool) do update
  set calls = stored.calls + excluded.calls, credits = stored.credits + excluded.credits;
  update lintel.usage_mark set entry_id = new_mark;
  return entries;
end $$;
