-- What a service's migrations, policies and handlers call.

create or replace function lintel.account_id() returns uuid
language sql stable parallel safe
return nullif(current_setting('lintel.account_id', true), '')::uuid;

create or replace function lintel.user_id() returns text
language sql stable parallel safe
return nullif(current_setting('lintel.user_id', true), '');

-- Ends the call with one of the tool's declared errors.
create or replace function lintel.refuse(code text, placeholders jsonb default '{}') returns void
language plpgsql as $$
begin
  raise sqlstate 'LT001' using message = code, detail = placeholders::text;
end $$;

-- Only a service that shares a table may call this.
create or replace function lintel.members() returns table (id uuid, name text)
language sql stable as $$
  select id, name from lintel.member_names
$$;

-- The members that are test accounts: for one of those its own set, and for any other account all of them.
create or replace function lintel.fixtures() returns setof uuid
language sql stable as $$
  select id from lintel.member_names where is_fixture
$$;

create or replace function lintel_release.open_to_handlers(target regclass, privileges text) returns void
language plpgsql as $$
declare
  serial regclass;
begin
  execute format('alter table %s enable row level security', target);
  execute format('grant %s on %s to lintel_handler', privileges, target);
  execute format('revoke truncate on %s from lintel_handler', target);
  execute format('grant usage on schema %s to lintel_handler', (select relnamespace::regnamespace from pg_class where oid = target));
  for serial in
    select objid from pg_depend join pg_class on pg_class.oid = objid
    where refobjid = target and classid = 'pg_class'::regclass and relkind = 'S'
  loop
    execute format('grant usage on sequence %s to lintel_handler', serial);
  end loop;
end $$;

-- Each row belongs to one account, and is invisible to all others.
create or replace function lintel.own(target regclass) returns void
language plpgsql as $$
declare
  account_column constant smallint := (
    select attnum from pg_attribute where attrelid = target and attname = 'account_id' and atttypid = 'uuid'::regtype
  );
begin
  if account_column is null then
    raise 'lintel.own: the table % needs a column "account_id uuid".', target;
  end if;
  perform lintel_release.open_to_handlers(target, 'select, insert, update, delete');
  execute format('alter table %s alter account_id set default lintel.account_id()', target);
  insert into lintel.ownership values (target) on conflict do nothing;
  -- Restrictive, so that no other policy can widen it.
  execute format(
    'create policy lintel_owner on %s as restrictive to lintel_handler using (account_id = lintel.account_id())', target
  );
  perform lintel_release.mend_policies();

  if not exists (select from pg_index where indrelid = target and indkey[0] = account_column and indpred is null) then
    execute format('create index on %s (account_id)', target);
  end if;
  if not exists (
    select from pg_constraint where conrelid = target and confrelid = 'lintel.accounts'::regclass and conkey = array[account_column]
  ) then
    execute format('alter table %s add foreign key (account_id) references lintel.accounts on delete cascade', target);
  end if;
end $$;

-- The table's own policies decide who sees and changes what; without any, nobody does.
create or replace function lintel.share(target regclass, privileges text default 'select, insert, update, delete') returns void
language plpgsql as $$
begin
  perform lintel_release.open_to_handlers(target, privileges);
  grant select on lintel.member_names to lintel_handler;
  delete from lintel.ownership where ownership.target = share.target;
end $$;

-- Says that a unique index or an exclusion constraint on an owned table is meant to hold over all accounts. The mark is
-- a comment, which stays through a rename, a rebuild and a dump.
create or replace function lintel.across_accounts(target regclass) returns void
language plpgsql as $$
begin
  if not exists (select from pg_index where indexrelid = target) then
    raise 'lintel.across_accounts: % is not an index. Give the name of the unique index or constraint.', target;
  end if;
  execute format(
    'comment on index %s is %L', target, concat_ws(' ', obj_description(target, 'pg_class'), '(lintel.across_accounts)')
  );
end $$;

-- Says that a version of the service without the migration that calls this must not start on the database.
create or replace function lintel.breaks_older_versions() returns void
language plpgsql as $$
begin
  set local lintel.breaks_older_versions = on;
end $$;
