-- The tables that lintel.own was called on, with their partitions and heirs.
create or replace function lintel_release.owned_tables() returns setof oid
language sql stable as $$
  with recursive owned (id) as (
    select polrelid from pg_policy where polname = 'lintel_owner'
    union
    select inhrelid from pg_inherits join owned on inhparent = id
  )
  select id from owned
$$;

-- Postgres shows no row unless a permissive policy does, and ORs those. So an owned table has one of Lintel's for each
-- command only while the service has none of its own: the service's then narrow, and still OR with one another.
create or replace function lintel_release.mend_policies() returns void
language plpgsql set jit = off as $$
declare
  policy record;
begin
  for policy in
    select format('%I.%I', schemaname, tablename) as target, qual, with_check
    from pg_policies where policyname = 'lintel_owner' and permissive = 'PERMISSIVE'
  loop
    execute format('drop policy lintel_owner on %s', policy.target);
    execute format(
      'create policy lintel_owner on %s as restrictive to lintel_handler using (%s) with check (%s)',
      policy.target, policy.qual, coalesce(policy.with_check, policy.qual)
    );
  end loop;

  for policy in
    with fallback (name, command, is_for_writing, clauses) as (
      values
        ('lintel_select', 'r', false, 'for select to lintel_handler using (%s)'),
        ('lintel_delete', 'd', false, 'for delete to lintel_handler using (%s)'),
        ('lintel_insert', 'a', true, 'for insert to lintel_handler with check (%s)'),
        -- In two halves, since a service's policy may say only what an update can write.
        ('lintel_update_from', 'w', false, 'for update to lintel_handler using (%s) with check (false)'),
        ('lintel_update_to', 'w', true, 'for update to lintel_handler using (false) with check (%s)')
    ),
    wanted as (
      select owned.polrelid as target, name, clauses
      from pg_policy owned, fallback
      where owned.polname = 'lintel_owner' and not exists (
        select from pg_policy own
        where own.polrelid = owned.polrelid and own.polpermissive and own.polname not in (select name from fallback)
          and own.polcmd::text in ('*', command)
          and (own.polqual is not null or (is_for_writing and own.polwithcheck is not null))
          and exists (
            select from unnest(own.polroles) role
            where case when role = 0 then true else pg_has_role('lintel_handler', role, 'usage') end
          )
      )
    ),
    present as (
      select polrelid as target, polname::text as name from pg_policy where polname in (select name from fallback)
    )
    select target::regclass, name, clauses from wanted full join present using (target, name)
    where wanted.target is null or present.target is null
  loop
    if policy.clauses is null then
      execute format('drop policy %I on %s', policy.name, policy.target);
    else
      execute format('create policy %I on %s ', policy.name, policy.target)
        || format(policy.clauses, 'account_id = lintel.account_id()');
    end if;
  end loop;
end $$;

-- For a resource with `visibility: user`. Returns false for a table that is not owned or has no user_id.
create or replace function lintel_release.keep_to_user(target regclass) returns boolean
language plpgsql as $$
declare
  user_column record;
begin
  select format_type(atttypid, atttypmod) as type, atthasdef as has_default into user_column
  from pg_attribute join pg_policy on polrelid = attrelid
  where attrelid = target and attname = 'user_id' and polname = 'lintel_owner';
  if not found then
    return false;
  end if;
  if not exists (select from pg_policy where polrelid = target and polname = 'lintel_user') then
    execute format(
      'create policy lintel_user on %s as restrictive to lintel_handler '
      'using (user_id::text is not distinct from lintel.user_id())',
      target
    );
  end if;
  if not user_column.has_default then
    execute format('alter table %s alter user_id set default lintel.user_id()::%s', target, user_column.type);
  end if;
  return true;
end $$;
