-- The cascade from lintel.accounts runs triggers with the owner's rights, so one that counts on row-level security would
-- reach every account. What it is meant to reach is being deleted anyway, so it is switched off for that transaction.
create or replace function lintel_release.remove_account(account uuid) returns void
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
  delete from lintel.accounts where id = account;
  -- A table with a check still pending cannot be altered.
  set constraints all immediate;
  foreach command in array coalesce(switch_on, '{}') loop
    execute command;
  end loop;
end $$;
