-- Unique keys and foreign keys ignore row-level security. These functions keep both within one account.

create or replace function lintel_release.column_names(relation oid, numbers smallint[]) returns text[]
language sql stable as $$
  select array_agg(attname::text order by place)
  from unnest(numbers) with ordinality as listed (number, place)
  join pg_attribute on attrelid = relation and attnum = number
$$;

-- Foreign keys by which a handler could point at another account's row.
create or replace function lintel_release.references_to_owned()
returns table (
  name text, child oid, columns text[], parent oid, parent_columns text[],
  is_deferrable boolean, is_deferred boolean, is_known_early boolean, is_required boolean
)
language sql stable as $$
  select
    conname, conrelid, lintel_release.column_names(conrelid, conkey),
    coalesce(pg_partition_root(confrelid), confrelid), lintel_release.column_names(confrelid, confkey),
    condeferrable, condeferred, not is_generated, is_required
  from pg_constraint, lateral (
    select bool_or(attgenerated <> '') as is_generated, bool_and(attnotnull) as is_required
    from pg_attribute where attrelid = conrelid and attnum = any (conkey)
  ) pointing
  where contype = 'f' and conparentid = 0 and confrelid in (select lintel_release.owned_tables())
    and (conrelid in (select lintel_release.owned_tables()) or (select relrowsecurity from pg_class where oid = conrelid))
$$;

-- Unique indexes and exclusion constraints on owned tables in which two accounts' values could meet. `kept_apart_by`
-- names a foreign key among the index's columns: if that is checked first, the values cannot meet after all.
create or replace function lintel_release.keys_across_accounts()
returns table (id oid, name text, table_name text, kept_apart_by text, referring_table oid)
language sql stable set jit = off as $$
  with reference as materialized (select * from lintel_release.references_to_owned())
  select indexrelid, indexrelid::regclass::text, indrelid::regclass::text, reference.name, reference.child
  from pg_index
  cross join lateral (
    select array_agg(attname::text) as columns, bool_or(
      attname = 'account_id'
      -- Values that the database makes up, or an id that is made up for it, do not meet.
      or attidentity <> ''
      or attgenerated = '' and pg_get_expr(adbin, adrelid) ~ '(nextval|random\w*|uuid\w*|ulid|nanoid|\maccount_id)\('
      or indisprimary and indnkeyatts = 1 and atttypid = 'uuid'::regtype and not exists (
        select from pg_constraint where conrelid = indrelid and contype = 'f' and attnum = any (conkey)
      )
    ) as is_apart
    from unnest(indkey::smallint[]) with ordinality as listed (number, place)
    join pg_attribute on attrelid = indrelid and attnum = number
    left join pg_attrdef on adrelid = indrelid and adnum = number
    where place <= indnkeyatts and (not indisexclusion or (
      select oprname = '=' from pg_constraint join pg_operator on pg_operator.oid = conexclop[place]
      where conindid = indexrelid and contype <> 'f'
    ))
  ) compared
  left join lateral (
    select name, child from reference
    where child in (indrelid, pg_partition_root(indrelid)) and reference.columns <@ compared.columns
      and is_known_early and (is_required or not indnullsnotdistinct)
    order by name limit 1
  ) reference on true
  where (indisunique or indisexclusion) and indrelid in (select lintel_release.owned_tables())
    and is_apart is not true
    and not (select relispartition from pg_class where oid = indexrelid)
    and coalesce(obj_description(indexrelid, 'pg_class'), '') not like '%(lintel.across_accounts)%'
$$;

create or replace function lintel_release.qualified(relation oid) returns text
language sql stable as $$
  select format('%s.%I', relnamespace::regnamespace, relname) from pg_class where oid = relation
$$;

-- Fills a template with each pair of columns, and joins the results.
create or replace function lintel_release.for_columns(template text, columns text[], others text[], separator text) returns text
language sql stable as $$
  select string_agg(format(template, own, other), separator) from unnest(columns, others) as pair (own, other)
$$;

-- A trigger for each reference, which looks for the row as the caller does. It refuses an absent row as well as a
-- foreign one, before Postgres's own check, so that nothing tells the two apart. It is written out for its table, so
-- that its plan is kept, and it depends on no column, so that migrations can still change them.
create or replace function lintel_release.reference_guards() returns table (name text, child oid, body text, declaration text)
language sql stable as $$
  select
    -- Triggers fire in the order of their names: after the service's BEFORE triggers, or before "RI_ConstraintTrigger".
    case when is_early then '~' else '' end || 'Lintel reference ' || left(md5(body || declaration), 12),
    child, body, declaration
  from lintel_release.references_to_owned() reference,
  lateral (
    select
      child in (select lintel_release.owned_tables()) as is_owned,
      (child, reference.name) in (
        select referring_table, kept_apart_by from lintel_release.keys_across_accounts() where kept_apart_by is not null
      ) as is_early
  ) facts,
  lateral (select is_deferrable and not is_early as can_wait) timing,
  format(
    $body$
    begin
      if %s and (tg_op = 'INSERT' or %s)
        and not exists (select from %s parent where %s%s)%s%s
      then
        raise foreign_key_violation using
          message = 'The row that this refers to was not found.', constraint = %L, table = tg_table_name,
          schema = tg_table_schema, detail = 'lintel.parent ' || %L::regclass::oid;
      end if;
      return new;
    end
    $body$,
    lintel_release.for_columns('new.%I is not null', columns, null, ' and '),
    lintel_release.for_columns('new.%1$I is distinct from old.%1$I', columns, null, ' or '),
    lintel_release.qualified(parent),
    lintel_release.for_columns('parent.%I = new.%I', parent_columns, columns, ' and '),
    case when is_owned then ' and parent.account_id = new.account_id' end,
    -- By the time of a deferred check, the row that was written may have gone again.
    case when can_wait then format(
      ' and exists (select from %s child where %s)',
      lintel_release.qualified(child), lintel_release.for_columns('child.%1$I = new.%1$I', columns, null, ' and ')
    ) end,
    -- A row may be its own parent.
    case when child = parent then
      ' and (' || lintel_release.for_columns('new.%I is distinct from new.%I', parent_columns, columns, ' or ') || ')'
    end,
    reference.name,
    lintel_release.qualified(parent)
  ) body,
  concat_ws(
    ' ',
    case when is_early then 'before' else 'after' end, 'insert or update on', lintel_release.qualified(child),
    case when can_wait then 'deferrable' end, case when can_wait and is_deferred then 'initially deferred' end
  ) declaration
$$;

create or replace function lintel_release.mend_reference_guards() returns void
language plpgsql set jit = off as $$
declare
  guard record;
  unused regprocedure;
begin
  for guard in
    select name, child::regclass, body, declaration
    from lintel_release.reference_guards() wanted
    full join (
      select tgname::text as name, tgrelid as child from pg_trigger
      where tgname ~ '^~?Lintel reference ' and tgparentid = 0
    ) present using (name, child)
    where wanted.name is null or present.name is null
  loop
    if guard.body is null then
      execute format('drop trigger %I on %s', guard.name, guard.child);
    else
      execute format(
        'create or replace function lintel.%I() returns trigger language plpgsql as %L', guard.name, guard.body
      );
      -- Only within a call: a migration may rename a column and then write, before the guard is made again.
      execute format(
        'create %1$s trigger %2$I %3$s for each row when (lintel.account_id() is not null) execute function lintel.%2$I()',
        case when guard.declaration like 'after %' then 'constraint' end, guard.name, guard.declaration
      );
    end if;
  end loop;

  -- A guard reads as the handler, who may have been left only some of the table's columns.
  for guard in
    select distinct parent::regclass, needed
    from lintel_release.references_to_owned(), unnest(parent_columns || 'account_id'::text) needed
    where not has_column_privilege('lintel_handler', parent, needed, 'select')
      and exists (select from pg_policy where polrelid = parent and polname = 'lintel_owner')
  loop
    execute format('grant select (%I) on %s to lintel_handler', guard.needed, guard.parent);
  end loop;

  for unused in
    select oid from pg_proc
    where pronamespace = 'lintel'::regnamespace and proname ~ '^~?Lintel reference '
      and not exists (select from pg_trigger where tgfoid = pg_proc.oid)
  loop
    execute format('drop function %s', unused);
  end loop;
end $$;

-- For each reference between owned tables, the query for rows that point into another account. The guards stop new
-- ones, but a table may have had them before.
create or replace function lintel_release.crossing_rows() returns setof text
language sql stable set jit = off as $$
  select format(
    'select child.* from %s child join %s parent on %s where parent.account_id <> child.account_id',
    lintel_release.qualified(child), lintel_release.qualified(parent),
    lintel_release.for_columns('parent.%I = child.%I', parent_columns, columns, ' and ')
  )
  from lintel_release.references_to_owned()
  where child in (select lintel_release.owned_tables())
$$;
