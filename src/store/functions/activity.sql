create or replace function lintel_release.record_activity(
  key_ids uuid[], tools text[], outcomes text[], counts integer[], times timestamptz[], uses boolean[]
) returns void
language plpgsql as $$
begin
  set local synchronous_commit = off;
  -- Instances take turns, since they touch the same rows in different orders.
  perform lintel_release.lock_all(array['activity']);

  insert into lintel.activity as stored
  select key_id, date_trunc('minute', at), tool, outcome, count, at
  from unnest(key_ids, tools, outcomes, counts, times) as added (key_id, tool, outcome, count, at)
  where outcome is not null and exists (select from lintel.keys where id = key_id)
  on conflict (key_id, minute, tool, outcome) do update set
    count = stored.count + excluded.count,
    last_at = greatest(stored.last_at, excluded.last_at);

  update lintel.keys set last_used_at = latest.at
  from (
    select key_id, max(at) as at from unnest(key_ids, times, uses) as added (key_id, at, is_use) where is_use group by key_id
  ) latest
  where id = latest.key_id and (last_used_at is null or last_used_at < date_trunc('minute', latest.at));

  -- Rows from before these columns, newest first.
  update lintel.activity set (of_account, of_user) = (select account_id, user_id from lintel.keys where id = key_id)
  where ctid = any(array(
    select ctid from lintel.activity where of_account is null order by minute desc limit 500 for update skip locked
  ));
end $$;
