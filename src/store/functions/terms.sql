-- Gives an account `terms` of its own for a limit, or with null takes them away, and audits that. Terms are
-- { max, until }, where max is a number or "unlimited". Returns those that were in force before, or null.
create or replace function lintel_release.change_own_limit(account uuid, limit_name text, terms jsonb) returns jsonb
language plpgsql as $$
declare
  earlier jsonb;
begin
  -- So that each entry of the audit trail starts from where the one before it ended.
  perform lintel_release.lock_all(array['own limits ' || account]);
  delete from lintel.own_limits where account_id = account and name = limit_name
  returning case when until is null or until > clock_timestamp() then jsonb_build_object(
    'max', coalesce(to_jsonb(max), '"unlimited"'),
    'until', to_char(until at time zone 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"')
  ) end into earlier;

  if terms is not null then
    insert into lintel.own_limits (account_id, name, max, until)
    values (account, limit_name, nullif(terms ->> 'max', 'unlimited')::integer, (terms ->> 'until')::timestamptz);
  end if;
  if coalesce(terms, earlier) is not null then
    insert into lintel.audit (account_id, action, detail) values (
      account,
      case when terms is null then 'limit.unset' else 'limit.set' end,
      jsonb_build_object('limit', limit_name, 'from', earlier, 'to', terms)
    );
  end if;
  return earlier;
end $$;

-- The keys that count under a limit on keys: those that Lintel issued and that still work. Ends are as the indexes have them.
create or replace function lintel_release.counted_keys(account uuid, moment timestamptz)
returns table (id uuid, holder text, ends_at timestamptz)
language sql stable as $$
  select id, coalesce(user_id, ''), least(revoked_at, expires_at, 'infinity') from lintel.keys
  where account_id = account and kind = 'key' and service_key is null and least(revoked_at, expires_at, 'infinity') > moment
$$;

-- Comes before a key is made or given another expiry, in the same transaction, and fails if that would pass one of the
-- caps. Each is { max, per }, and the error's detail is its index. `key_id` is null for a new key.
create or replace function lintel_release.assert_room_for_key(
  account uuid, of_user text, key_id uuid, expiry timestamptz, caps jsonb
) returns void
language plpgsql as $$
declare
  moment timestamptz;
  most integer;
  is_per_user boolean;
begin
  -- The time is read after the wait, during which a key may have expired and another taken its place.
  perform lintel_release.lock_all(array['keys ' || account]);
  moment := clock_timestamp();
  -- It needs no new place if it will not work, or works already.
  if expiry <= moment or exists (
    select from lintel.keys where id = key_id and (revoked_at is not null or coalesce(expires_at, 'infinity') > moment)
  ) then
    return;
  end if;

  for cap in 0 .. jsonb_array_length(caps) - 1 loop
    most := caps -> cap ->> 'max';
    is_per_user := caps -> cap ->> 'per' = 'user';
    if most = (
      select count(*) from (
        select from lintel_release.counted_keys(account, moment) where not is_per_user or holder = coalesce(of_user, '') limit most
      ) taken
    ) then
      raise sqlstate 'LT017' using message = 'There is no room for another key.', detail = cap;
    end if;
  end loop;
end $$;
