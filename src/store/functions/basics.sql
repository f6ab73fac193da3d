-- Microseconds since the epoch, by the database's clock. Limits keep their times so.
create or replace function lintel.clock() returns bigint
language sql volatile
return (date_part('epoch', clock_timestamp()) * 1000000)::bigint;

create or replace function lintel.today() returns date
language sql volatile
return (clock_timestamp() at time zone 'UTC')::date;

-- Everyone locks in the same order, so two instances never deadlock.
create or replace function lintel_release.lock_all(names text[]) returns void
language plpgsql as $$
begin
  perform pg_advisory_xact_lock(lock_id)
  from (select hashtextextended(name, 0) as lock_id from unnest(names) name order by 1) sorted;
end $$;
