-- A statement that was prepared before a migration keeps its parameters' types, and may then store a wrong value
-- without an error. This runs after the statement, whose locks keep any further migration of its tables waiting.
create or replace function lintel_release.assert_schema_version(expected integer) returns void
language plpgsql as $$
begin
  if lintel.schema_version() <> expected then
    raise sqlstate 'LT002' using message = 'The schema has changed.', detail = lintel.schema_version();
  end if;
end $$;

-- Takes off a connection what a read-only query can leave on it. It runs last in the transaction, since a pooler hands
-- the connection on at its end. DISCARD ALL cannot run there, and would drop the driver's prepared statements.
-- `startup` has the settings that the driver asked for: a pooler applies them with SET, so RESET forgets them.
create or replace function lintel_release.clean_after_query(startup jsonb, seed float8, schema_version integer)
returns void
language plpgsql as $$
declare
  -- An assignment is evaluated directly, where PERFORM would start a query.
  ignored text;
begin
  if lintel.schema_version() <> schema_version then
    perform lintel_release.assert_schema_version(schema_version);
  end if;
  reset all;
  reset session authorization;
  reset role;
  execute 'close all';
  unlisten *;
  ignored := pg_advisory_unlock_all();
  ignored := setseed(seed);
  if startup is not null then
    perform set_config(key, value, false) from jsonb_each_text(startup);
  end if;
end $$;

-- The same after any statements.
create or replace function lintel_release.clean_connection(startup jsonb, seed float8) returns void
language plpgsql as $$
declare
  prepared text;
begin
  perform lintel_release.clean_after_query(startup, seed, null);
  discard temp;
  discard sequences;
  for prepared in select name from pg_prepared_statements where from_sql loop
    execute format('deallocate %I', prepared);
  end loop;
end $$;

-- What the handlers' role makes, such as a table or a large object, is open to it in every account's calls.
create or replace function lintel_release.assert_nothing_made() returns void
language plpgsql as $$
declare
  made constant text := (
    select pg_describe_object(classid, objid, 0) from pg_shdepend
    where refclassid = 'pg_authid'::regclass and refobjid = 'lintel_handler'::regrole and deptype = 'o' and age(xmin) <= 0
      and dbid = (select oid from pg_database where datname = current_database())
    limit 1
  );
begin
  if made is not null then
    raise 'A handler made %, which every account could reach. Use an owned table, a temporary one or context.files.', made;
  end if;
end $$;
