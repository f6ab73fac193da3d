-- Key changes and successful acting calls, each written in the transaction that it describes. Never arguments.
create table lintel.audit (
  id bigint generated always as identity primary key,
  at timestamptz not null default clock_timestamp(),
  account_id uuid not null, -- no foreign key: the trail outlasts the account
  key_id uuid not null,
  user_id text,
  action text not null,
  detail jsonb not null
);
create index on lintel.audit (account_id, id);
create index on lintel.audit using brin (at);

create function lintel.audit_key() returns trigger
language plpgsql as $$
begin
  insert into lintel.audit (account_id, key_id, user_id, action, detail)
  values (
    new.account_id, new.id, new.user_id,
    new.kind || case
      when tg_op = 'INSERT' or (old.revoked_at is not null and new.revoked_at is null) then '.created'
      when new.revoked_at is distinct from old.revoked_at then '.revoked'
      else '.updated'
    end,
    jsonb_build_object('name', new.name, 'scopes', new.scopes, 'dailyCredits', new.daily_credits, 'expiresAt', new.expires_at)
  );
  return null;
end $$;

create trigger audit_creation after insert on lintel.keys
for each row execute function lintel.audit_key();

create trigger audit_change after update of name, scopes, daily_credits, expires_at, revoked_at on lintel.keys
for each row when (old is distinct from new) execute function lintel.audit_key();

-- Calls and refusals by the minute, for Settings. Instances add to it every few seconds, off the request's path.
create table lintel.activity (
  key_id uuid not null references lintel.keys on delete cascade,
  minute timestamptz not null,
  tool text not null, -- empty for a refusal that concerns no one tool
  outcome text not null, -- 'ok' or an error code
  count integer not null,
  last_at timestamptz not null,
  primary key (key_id, minute, tool, outcome)
) with (fillfactor = 70);
create index on lintel.activity (minute);

create function lintel.record_activity(key_ids uuid[], tools text[], outcomes text[], counts integer[], times timestamptz[])
returns void
language plpgsql as $$
begin
  set local synchronous_commit = off;
  -- Instances take turns, since they touch the same rows in different orders.
  perform lintel.lock_all(array['activity']);

  insert into lintel.activity as stored
  select key_id, date_trunc('minute', at), tool, outcome, count, at
  from unnest(key_ids, tools, outcomes, counts, times) as added (key_id, tool, outcome, count, at)
  where outcome is not null and exists (select from lintel.keys where id = key_id)
  on conflict (key_id, minute, tool, outcome) do update set
    count = stored.count + excluded.count,
    last_at = greatest(stored.last_at, excluded.last_at);

  update lintel.keys set last_used_at = latest.at
  from (select key_id, max(at) as at from unnest(key_ids, times) as added (key_id, at) group by key_id) latest
  where id = latest.key_id and (last_used_at is null or last_used_at < date_trunc('minute', latest.at));
end $$;
