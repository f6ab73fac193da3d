create schema if not exists lintel;

create table lintel.migrations (
  source text not null,
  name text not null,
  checksum text not null,
  applied_at timestamptz not null default now(),
  primary key (source, name)
);

-- The service that this database belongs to.
create table lintel.service (
  only_row boolean primary key default true check (only_row),
  name text not null
);
