-- The relations that the handlers' role can read or write, by their names or through a view.
create or replace function lintel_release.reachable_relations() returns setof oid
language sql stable as $$
  select relation.oid
  from pg_class relation
  where relation.relkind in ('r', 'p', 'v', 'm', 'f') and relation.relpersistence <> 't'
    and relation.relnamespace::regnamespace::text not in ('pg_catalog', 'information_schema')
    and relation.oid <> 'lintel.member_names'::regclass
    and not exists (select from pg_depend where classid = 'pg_class'::regclass and objid = relation.oid and deptype = 'e')
    and (
      has_schema_privilege('lintel_handler', relation.relnamespace, 'usage')
      -- A view or a function that was bound when it was made needs no right to the schema.
      or exists (
        select from pg_depend
        where refclassid = 'pg_class'::regclass and refobjid = relation.oid and deptype = 'n'
          and classid in ('pg_rewrite'::regclass, 'pg_proc'::regclass)
          and objid not in (select oid from pg_rewrite where ev_class = relation.oid)
      )
    )
    and (
      has_any_column_privilege('lintel_handler', relation.oid, 'select, insert, update')
      or has_table_privilege('lintel_handler', relation.oid, 'delete, truncate')
    )
$$;

-- Where row-level security would not hold for a handler. The server does not start while there is any.
create or replace function lintel_release.exposures() returns table (name text, kind text)
language sql stable set jit = off as $$
  with recursive ancestor (id) as (
    select lintel_release.owned_tables()
    union
    select inhparent from pg_inherits join ancestor on inhrelid = id
  )
  select relation.oid::regclass::text, found.kind
  from pg_class relation, lateral (
    select case
      when exists (select from pg_rewrite where ev_class = relation.oid and rulename <> '_RETURN') then 'rule'
      when relkind in ('m', 'f') then 'unprotectable'
      when relkind = 'v' then case
        when not exists (
          select from pg_options_to_table(reloptions)
          where case when option_name = 'security_invoker' then option_value::boolean end
        ) then 'view'
      end
      -- Only the policies of the table that a statement names apply, whichever table holds the row.
      when relation.oid in (select id from ancestor)
        and not exists (select from pg_policy where polrelid = relation.oid and polname = 'lintel_owner') then 'relative'
      when relation.oid in (select lintel_release.disowned_tables()) then 'disowned'
      when not relrowsecurity
        or has_table_privilege('lintel_handler', relation.oid, 'truncate')
        or pg_has_role('lintel_handler', relowner, 'usage')
        or (select rolsuper or rolbypassrls from pg_roles where rolname = 'lintel_handler') then 'table'
    end as kind
  ) found
  where relation.oid in (select lintel_release.reachable_relations()) and found.kind is not null
$$;

-- The service's functions that may touch an owned table. Postgres records nothing of what a body uses, so names in its
-- text count, and so does SQL that it builds.
create or replace function lintel_release.functions_on_owned_tables() returns setof oid
language sql stable set jit = off as $$
  with recursive routine as (
    select oid, proname, coalesce(pg_get_function_sqlbody(oid), prosrc) as body
    from pg_proc
    where pronamespace::regnamespace::text !~ '^(pg_catalog|information_schema|lintel|lintel_[0-9a-f]{12})$'
      and not exists (select from pg_depend where classid = 'pg_proc'::regclass and objid = pg_proc.oid and deptype = 'e')
  ),
  source (id, name_words, words) as materialized (
    select id, regexp_split_to_array(lower(name), '\W+'), regexp_split_to_array(lower(body), '\W+')
    from (
      select oid, proname, body from routine
      union all
      select oid, relname, pg_get_viewdef(oid) from pg_class
      where relkind in ('v', 'm') and relnamespace::regnamespace::text not in ('pg_catalog', 'information_schema')
    ) named (id, name, body)
  ),
  touching (id, name_words) as (
    select oid, regexp_split_to_array(lower(relname), '\W+') from pg_class where oid in (select lintel_release.owned_tables())
    union
    select source.id, source.name_words from source join touching on touching.name_words <@ words or 'execute' = any (words)
  )
  select oid from routine where oid in (select id from touching)
$$;

-- Those of them that a handler can set off, and that then run with their owner's rights.
create or replace function lintel_release.privileged_functions() returns table (name text, is_definer boolean)
language sql stable set jit = off as $$
  select routine.oid::regprocedure::text, prosecdef
  from pg_proc routine
  where routine.oid in (select lintel_release.functions_on_owned_tables()) and case
    when prorettype <> 'trigger'::regtype then prosecdef and has_function_privilege('lintel_handler', routine.oid, 'execute')
    else exists (
      select from pg_trigger, lateral (
        select exists (
          select from pg_constraint
          where conrelid = tgrelid and contype = 'f' and confrelid in (select lintel_release.reachable_relations())
            and (confdeltype in ('c', 'n', 'd') or confupdtype in ('c', 'n', 'd'))
        ) as is_cascaded_to
      ) facts
      where tgfoid = routine.oid and case
        when prosecdef then is_cascaded_to or tgrelid in (select lintel_release.reachable_relations())
        -- A cascade runs as the table's owner, and so do the BEFORE triggers (bit 2) of its deletes (8) and updates (16).
        -- From Postgres 18, the AFTER triggers do too.
        else is_cascaded_to and tgtype & (8 | 16) <> 0
          and (tgtype & 2 <> 0 or current_setting('server_version_num')::integer >= 180000)
      end
    )
  end
$$;
