-- Deletes up to `most` rows and returns how many. It skips locked rows, so it never waits for a request.
create or replace function lintel_release.sweep_table(target regclass, expired text, most integer) returns integer
language plpgsql as $$
declare
  deleted integer;
begin
  execute format(
    'delete from %1$s where ctid = any(array(select ctid from %1$s where %2$s limit %3$s for update skip locked))',
    target, expired, most
  );
  get diagnostics deleted = row_count;
  return deleted;
end $$;
