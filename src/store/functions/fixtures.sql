-- False when `most` sets are live.
create or replace function lintel_release.open_fixture_set(fixture_set uuid, expiry timestamptz, most integer) returns boolean
language plpgsql as $$
begin
  perform lintel_release.lock_all(array['fixture sets']);
  insert into lintel.fixture_sets (id, expires_at)
  select fixture_set, expiry where (select count(*) from lintel.fixture_sets where expires_at > now()) < most;
  return found;
end $$;

-- Only wrong guesses count, but a full window refuses the right one too, which would otherwise stand out.
-- Returns null, or the microseconds until there is room.
create or replace function lintel_release.throttle_guess(window_id text, most bigint, span bigint, is_wrong boolean)
returns bigint
language plpgsql
set enable_seqscan = off set enable_bitmapscan = off set jit = off as $$
begin
  perform lintel_release.lock_all(array[window_id]);
  if is_wrong or (lintel_release.read_uses(array[window_id], array[span], '{null}', lintel.clock()))[1] >= most then
    return lintel_release.take_one(window_id, most, span);
  end if;
  return null;
end $$;

-- Gives back what these accounts, their users and their keys have used of any limit.
create or replace function lintel_release.forget_uses(account_ids uuid[]) returns void
language sql as $$
  with subjects as (
    select unnest(account_ids)::text as subject union all select id::text from lintel.keys where account_id = any (account_ids)
  ), refilled as (
    delete from lintel.token_buckets where split_part(id, ' ', 1) in (select subject from subjects)
  )
  delete from lintel.uses where split_part(id, ' ', 1) in (select subject from subjects);
  delete from lintel.daily_spending where key_id in (select id from lintel.keys where account_id = any (account_ids));
$$;

-- Returns false if there is no such set.
create or replace function lintel_release.remove_fixture_set(fixture_set uuid) returns boolean
language plpgsql as $$
declare
  account_ids uuid[];
  -- How the set's by-address limits are named: see addressWithin in store/fixture-sets.ts.
  addresses constant text := '%+' || fixture_set;
begin
  perform from lintel.fixture_sets where id = fixture_set for update;
  if not found then
    return false;
  end if;
  -- An instance that is adding its counts would fail on a key that goes meanwhile.
  perform lintel_release.lock_all(array['activity']);
  -- Waits for the calls that are writing, so that their rows are found too.
  account_ids := array(
    select id from lintel.accounts
    where id in (select account_id from lintel.fixture_accounts where set_id = fixture_set)
    for update
  );

  perform lintel_release.forget_uses(account_ids);
  delete from lintel.uses where split_part(id, ' ', 1) like addresses;
  delete from lintel.token_buckets where split_part(id, ' ', 1) like addresses;
  delete from lintel.known_tokens
  where address like addresses
    or hash in (select hash from lintel.tokens join lintel.keys on id = key_id where account_id = any (account_ids));
  perform lintel_release.remove_accounts(account_ids, with_writings => true);
  delete from lintel.audit where account_id = any (account_ids);
  delete from lintel.fixture_sets where id = fixture_set;
  return true;
end $$;

-- Shared tables whose rows have an author, and that do not yet say what fixtures may see of them.
create or replace function lintel_release.tables_open_to_fixtures() returns setof oid
language sql stable as $$
  select oid from pg_class
  where relrowsecurity and oid in (select conrelid from pg_constraint where confrelid = 'lintel.accounts'::regclass)
    and oid not in (select lintel_release.owned_tables())
    and exists (select from lintel_release.author_columns(oid))
    and not exists (
      select from pg_policy where polrelid = pg_class.oid and polname in ('fixtures_apart', 'lintel_fixtures_apart')
    )
$$;

-- A set sees no row that an outsider wrote, and nobody else sees the set's. A row without an author is nobody's.
create or replace function lintel_release.keep_fixtures_apart() returns void
language plpgsql as $$
declare
  target oid;
begin
  for target in select lintel_release.tables_open_to_fixtures() loop
    execute format(
      'create policy lintel_fixtures_apart on %s as restrictive to lintel_handler using (%s)',
      target::regclass,
      (
        select string_agg(
          format(
            '(%1$I is null or (%1$I in (select lintel.fixtures())) = (lintel.account_id() in (select lintel.fixtures())))',
            author
          ),
          ' and '
        )
        from lintel_release.author_columns(target) author
      )
    );
  end loop;
end $$;
