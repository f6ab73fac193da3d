-- A spec's table, read as SQL would read it or else, for one made as "Deal", as it is spelt.
create or replace function lintel_release.find_table(name text) returns regclass
language sql stable
return coalesce(to_regclass(name), to_regclass('"' || replace(name, '.', '"."') || '"'));

-- These tables with their partitions and heirs.
create or replace function lintel_release.with_descendants(tables oid[]) returns setof oid
language sql stable as $$
  with recursive family (id) as (
    select unnest(tables)
    union
    select inhrelid from pg_inherits join family on inhparent = id
  )
  select id from family
$$;

create or replace function lintel_release.owned_tables() returns setof oid
language sql stable as $$
  select lintel_release.with_descendants(array(select polrelid from pg_policy where polname = 'lintel_owner'))
$$;

create or replace function lintel_release.note_ownership() returns void
language sql as $$
  delete from lintel.ownership where not exists (select from pg_class where oid = target);
  insert into lintel.ownership select polrelid from pg_policy where polname = 'lintel_owner' on conflict do nothing;
$$;

-- Tables that were owned, and are now neither that nor shared.
create or replace function lintel_release.disowned_tables() returns setof oid
language sql stable as $$
  select oid from lintel.ownership join pg_class on oid = target
  where not exists (select from pg_policy where polrelid = target and polname = 'lintel_owner')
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
  member record;
  is_kept boolean := false;
begin
  -- A partition or an heir that is owned too can be named in a statement, and then its own policies apply.
  for member in
    select
      attrelid::regclass as name,
      format_type(atttypid, atttypmod) as type,
      pg_get_expr(adbin, adrelid) like '%user_id()%' as has_default
    from pg_attribute
    join pg_policy on polrelid = attrelid and polname = 'lintel_owner'
    left join pg_attrdef on adrelid = attrelid and adnum = attnum
    where attrelid in (select lintel_release.with_descendants(array[target::oid])) and attname = 'user_id'
  loop
    is_kept := is_kept or member.name = target;
    if not exists (select from pg_policy where polrelid = member.name and polname = 'lintel_user') then
      execute format(
        'create policy lintel_user on %s as restrictive to lintel_handler '
        'using (user_id::text is not distinct from lintel.user_id())',
        member.name
      );
    end if;
    if member.has_default is not true then
      execute format('alter table %s alter user_id set default lintel.user_id()::%s', member.name, member.type);
    end if;
  end loop;
  return is_kept;
end $$;
