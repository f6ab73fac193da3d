-- Deletes an account's rows of one table as its handlers would, for each of its users in turn.
create or replace function lintel_release.delete_as_handler(target regclass, account uuid) returns void
language plpgsql as $$
declare
  users text[] := '{""}';
  user_name text;
begin
  if exists (select from pg_attribute where attrelid = target and attname = 'user_id') then
    execute format('select array_agg(distinct coalesce(user_id::text, $2)) from %s where account_id = $1', target)
    into users using account, '';
  end if;
  perform set_config('role', 'lintel_handler', true);
  foreach user_name in array coalesce(users, '{}') loop
    perform set_config('lintel.user_id', user_name, true);
    -- With a WHERE, since a command may run this on tables that the server would refuse to start with.
    execute format('delete from %s where account_id = $1', target) using account;
    set constraints all immediate;
  end loop;
  perform set_config('role', 'none', true), set_config('lintel.user_id', '', true);
end $$;

-- The cascade from lintel.accounts runs triggers with the owner's rights, and one that counts on row-level security
-- would then reach every account. So where owned tables have delete triggers, their rows go first, children before
-- parents, as the handlers' role. What that role cannot delete is left to the owner.
create or replace function lintel_release.remove_account(account uuid) returns void
language plpgsql as $$
declare
  remaining oid[] := array(select polrelid from pg_policy where polname = 'lintel_owner');
  triggered constant oid[] := array(
    select owned from unnest(remaining) owned
    where exists (
      select from pg_trigger
      where tgrelid in (select lintel_release.with_descendants(array[owned])) and not tgisinternal and tgtype & 8 <> 0
    )
  );
  target regclass;
begin
  perform set_config('lintel.account_id', account::text, true);
  while remaining && triggered loop
    select candidate into target from unnest(remaining) candidate
    order by exists (
      select from pg_constraint where confrelid = candidate and conrelid <> candidate and conrelid = any (remaining)
    )
    limit 1;
    remaining := array_remove(remaining, target::oid);
    if target = any (triggered) then
      begin
        perform lintel_release.delete_as_handler(target, account);
      exception when others then
        null; -- A right, a rule of the service's or a cycle of references stands in the handler's way.
      end;
    end if;
    begin
      execute format('delete from %s where account_id = $1', target) using account;
    exception when others then
      null; -- The cascade deletes all tables at once, and says what stops it.
    end;
  end loop;
  perform set_config('lintel.account_id', '', true);
  delete from lintel.accounts where id = account;
end $$;
