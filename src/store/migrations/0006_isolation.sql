-- Roles belong to the whole cluster: another database, or an administrator, may have made this one, even just now.
do $$
begin
  if to_regrole('lintel_handler') is null then
    create role lintel_handler nologin;
  end if;
exception when duplicate_object or unique_violation then
  null;
end $$;

do $$
begin
  -- From Postgres 16 a member may lack the right to SET ROLE.
  if not pg_has_role('lintel_handler', case when current_setting('server_version_num')::int >= 160000 then 'set' else 'member' end) then
    grant lintel_handler to current_user;
  end if;
exception when unique_violation then
  null;
end $$;

-- The role gets no table in this schema, and the other functions run with their caller's rights.
grant usage on schema lintel to lintel_handler;

create function lintel.account_id() returns uuid
language sql stable parallel safe
return nullif(current_setting('lintel.account_id', true), '')::uuid;

create function lintel.user_id() returns text
language sql stable parallel safe
return nullif(current_setting('lintel.user_id', true), '');

-- Ends the call with one of the tool's declared errors.
create function lintel.refuse(code text, placeholders jsonb default '{}') returns void
language plpgsql as $$
begin
  raise sqlstate 'LT001' using message = code, detail = placeholders::text;
end $$;

create view lintel.member_names as select id, name from lintel.accounts;

-- Only a service that shares a table may call this.
create function lintel.members() returns table (id uuid, name text)
language sql stable as $$
  select id, name from lintel.member_names
$$;

create function lintel.open_to_handlers(target regclass, privileges text) returns void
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
create function lintel.own(target regclass) returns void
language plpgsql as $$
declare
  account_column constant smallint := (
    select attnum from pg_attribute where attrelid = target and attname = 'account_id' and atttypid = 'uuid'::regtype
  );
begin
  if account_column is null then
    raise 'lintel.own: the table % needs a column "account_id uuid".', target;
  end if;
  perform lintel.open_to_handlers(target, 'select, insert, update, delete');
  execute format('alter table %s alter account_id set default lintel.account_id()', target);
  execute format('create policy lintel_owner on %s to lintel_handler using (account_id = lintel.account_id())', target);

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
create function lintel.share(target regclass, privileges text default 'select, insert, update, delete') returns void
language plpgsql as $$
begin
  perform lintel.open_to_handlers(target, privileges);
  grant select on lintel.member_names to lintel_handler;
end $$;

-- What the handlers' role can reach without row-level security. The server does not start while there is any.
create view lintel.exposed_relations as
select relation.oid::regclass::text as name, relation.relkind::text as kind
from pg_class relation
where relation.relkind in ('r', 'p', 'v', 'm', 'f')
  and relation.relnamespace::regnamespace::text not in ('pg_catalog', 'information_schema')
  and relation.oid <> 'lintel.member_names'::regclass
  and not exists (select from pg_depend where classid = 'pg_class'::regclass and objid = relation.oid and deptype = 'e')
  and has_schema_privilege('lintel_handler', relation.relnamespace, 'usage')
  and (
    has_any_column_privilege('lintel_handler', relation.oid, 'select, insert, update')
    or has_table_privilege('lintel_handler', relation.oid, 'delete, truncate')
  )
  and not case
    when relation.relkind = 'v' then exists (
      select from pg_options_to_table(relation.reloptions)
      where case when option_name = 'security_invoker' then option_value::boolean end
    )
    else relation.relrowsecurity
      and not has_table_privilege('lintel_handler', relation.oid, 'truncate')
      and not pg_has_role('lintel_handler', relation.relowner, 'usage')
      and not (select rolsuper or rolbypassrls from pg_roles where rolname = 'lintel_handler')
  end;
