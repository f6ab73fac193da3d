-- The columns that say who wrote a row: they refer to an account, and their default is the caller's.
create or replace function lintel_release.author_columns(target oid) returns setof name
language sql stable set search_path = '' as $$
  select attname
  from pg_attribute join pg_attrdef on (adrelid, adnum) = (attrelid, attnum)
  where attrelid = target and pg_get_expr(adbin, adrelid) = 'lintel.account_id()' and exists (
    select from pg_constraint where conrelid = target and confrelid = 'lintel.accounts'::regclass and conkey = array[attnum]
  )
$$;

-- The condition that a row with an author depends on a row of the last of these tables, whose alias is t and its
-- place in the list. A row without an author is a part of its parent, so the search goes on through it.
create or replace function lintel_release.is_depended_on(path oid[]) returns text
language plpgsql stable as $$
declare
  depth constant integer := cardinality(path);
begin
  return coalesce((
    select string_agg(
      format(
        'exists (select from %s t%s where %s and (%s))',
        conrelid::regclass,
        depth + 1,
        (
          select string_agg(format('t%s.%I = t%s.%I', depth + 1, child.attname, depth, parent.attname), ' and ')
          from unnest(conkey, confkey) pair (child_number, parent_number)
          join pg_attribute child on (child.attrelid, child.attnum) = (conrelid, child_number)
          join pg_attribute parent on (parent.attrelid, parent.attnum) = (confrelid, parent_number)
        ),
        case
          when confdeltype <> 'c' or conrelid = any (path) or exists (select from lintel_release.author_columns(conrelid))
          then 'true'
          else lintel_release.is_depended_on(path || conrelid)
        end
      ),
      ' or '
    )
    from pg_constraint where confrelid = path[depth] and confdeltype in ('a', 'r', 'c') and conparentid = 0
  ), 'false');
end $$;

-- Deletes the rows that these accounts alone wrote, those at the end of each chain first. So a row stays if another
-- account's depends on it.
create or replace function lintel_release.remove_writings(account_ids uuid[]) returns void
language plpgsql set jit = off as $$
declare
  commands constant text[] := array(
    select format(
      'delete from %s t1 where %s and not (%s)',
      target::regclass,
      string_agg(format('t1.%I = any ($1)', author), ' and '),
      lintel_release.is_depended_on(array[target])
    )
    from (select distinct conrelid from pg_constraint where confrelid = 'lintel.accounts'::regclass) referring (target),
      lintel_release.author_columns(target) author
    group by target
  );
  command text;
  deleted bigint;
  is_done boolean := false;
begin
  while not is_done loop
    is_done := true;
    foreach command in array commands loop
      begin
        execute command using account_ids;
        get diagnostics deleted = row_count;
        is_done := is_done and deleted = 0;
      exception when integrity_constraint_violation or raise_exception or sqlstate 'LT001' then
        -- The service forbids it, so these rows fare as those of any account that is deleted.
        null;
      end;
    end loop;
  end loop;
end $$;

-- The cascade from lintel.accounts runs triggers with the owner's rights, so one that counts on row-level security would
-- reach every account. What it is meant to reach is being deleted anyway, so it is switched off for that transaction.
create or replace function lintel_release.remove_accounts(account_ids uuid[], with_writings boolean) returns void
language plpgsql set jit = off as $$
declare
  switch_off text[];
  switch_on text[];
  command text;
begin
  with recursive cascaded_to (id) as (
    select 'lintel.accounts'::regclass::oid
    union
    select conrelid from pg_constraint join cascaded_to on confrelid = id where confdeltype in ('c', 'n', 'd')
  )
  select
    array_agg(format('alter table only %s disable trigger %I', tgrelid::regclass, tgname)),
    array_agg(format('alter table only %s enable %s trigger %I', tgrelid::regclass, mode, tgname))
  into switch_off, switch_on
  from pg_trigger join pg_proc on pg_proc.oid = tgfoid, lateral (select case when tgenabled = 'A' then 'always' end) was (mode)
  -- Bit 8 is for deletes, and 16 for updates.
  where tgrelid in (select id from cascaded_to) and tgtype & (8 | 16) <> 0 and tgenabled in ('O', 'A')
    and not prosecdef and tgfoid in (select lintel_release.functions_on_owned_tables());

  foreach command in array coalesce(switch_off, '{}') loop
    execute command;
  end loop;
  if with_writings then
    perform lintel_release.remove_writings(account_ids);
  end if;
  delete from lintel.accounts where id = any (account_ids);
  -- A table with a check still pending cannot be altered.
  set constraints all immediate;
  foreach command in array coalesce(switch_on, '{}') loop
    execute command;
  end loop;
end $$;
