-- Gives a throwaway database a clock that can be moved. Lintel's functions bind to these when they are installed.
create function pg_catalog.clock_shift() returns interval language sql stable return interval '0';

alter function pg_catalog.clock_timestamp() rename to true_clock_timestamp;
create function pg_catalog.clock_timestamp() returns timestamptz
language sql volatile
return true_clock_timestamp() + clock_shift();

alter function pg_catalog.now() rename to true_now;
create function pg_catalog.now() returns timestamptz
language sql stable
return true_now() + clock_shift();
